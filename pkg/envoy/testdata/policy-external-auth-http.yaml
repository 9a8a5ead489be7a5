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
  externalAuth:
    protocol: HTTP
    backendRef: {name: other, port: 80}
    pathPrefix: /check
    requestHeaders: [Cookie]
    backendHeaders: [X-User]
    timeout: 2s
