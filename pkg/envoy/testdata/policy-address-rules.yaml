# show: RouteConfiguration port-80 | typed_per_filter_config
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [{name: web, port: 80}]
---
kind: TrafficPolicy
metadata: {name: p}
spec:
  targetRefs: [{kind: Gateway, name: gw}]
  addressRules: {allow: [10.0.0.0/8], deny: [10.0.0.1]}
