# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.match
# show: RouteConfiguration port-80 | virtual_hosts.0.routes.1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [{name: web, port: 80, weight: 9}, {name: missing, port: 80}]
---
kind: TrafficPolicy
metadata: {name: p}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  loadBalancer: {stickyCookie: {name: pod, path: /, lifetime: 1h, sameSite: Lax, secure: true}}
