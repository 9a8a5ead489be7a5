# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.typed_per_filter_config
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
  targetRefs: [{kind: HTTPRoute, name: shop}]
  maxRequestBytes: 1024
  compression: {encodings: [gzip, br]}
