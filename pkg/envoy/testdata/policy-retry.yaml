# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.route
# show: Cluster ns/web:80/4c3619a0da93 | circuit_breakers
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
  retry: {attempts: 3, statuses: [503], backoff: 50ms, maxBackoff: 1s, tryTimeout: 2s, budget: {percent: 20, minimum: 10}}
