# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.route
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs:
        - {name: web, port: 80, weight: 9}
        - {name: missing, port: 80, weight: 1}
