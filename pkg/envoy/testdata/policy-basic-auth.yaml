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
  basicAuth: {secretRef: {name: users}, userHeader: X-User}
---
{kind: Secret, metadata: {name: users}, data: {auth: YW5uOntTSEF9VzZwaDVNbTVQejhHZ2lVTGJQZ3pHMzdtajlnPQ==}}
