# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.typed_per_filter_config
# show: Cluster jwks-d6a1bb0702bfddbe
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
  jwt:
    issuer: https://idp.test
    audiences: [shop]
    jwks: {url: "https://idp.test/keys"}
    requiredClaims: [{claim: scope, values: [buy]}]
    claimHeaders: [{claim: sub, header: X-User}]
