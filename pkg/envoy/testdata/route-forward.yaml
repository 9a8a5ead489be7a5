# show: RouteConfiguration port-80
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - timeouts: {request: 10s}
      backendRefs: [{name: web, port: 80}]
