# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.route
# show: Cluster ns/web:80/bfd90b570fb7 | lb_policy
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
  loadBalancer: {type: ConsistentHash, cookie: session}
