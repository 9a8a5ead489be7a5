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
  errorPages: [{statuses: [404], body: gone}, {statuses: [404, 503], backendRef: {name: web, port: 80}}]
