# show: Cluster ns/web:80/7de85cca3947 | circuit_breakers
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
  circuitBreaker: {maxConnections: 10, maxPendingRequests: 20, maxRequests: 30}
