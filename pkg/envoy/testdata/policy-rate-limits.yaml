# show: RouteConfiguration port-80 | typed_per_filter_config
# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.metadata
# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.typed_per_filter_config
# show: Cluster gatehouse-limits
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
  rateLimits:
    - {requests: 10, per: Second, by: ClientAddress}
    - {requests: 100, per: Minute, by: Header, header: X-User}
