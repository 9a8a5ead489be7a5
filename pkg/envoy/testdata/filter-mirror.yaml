# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.route
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - filters: [{type: RequestMirror, requestMirror: {backendRef: {name: other, port: 80}, percent: 10}}]
      backendRefs: [{name: web, port: 80}]
