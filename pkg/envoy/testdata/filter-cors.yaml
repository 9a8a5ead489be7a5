# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.typed_per_filter_config
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - filters: [{type: CORS, cors: {allowOrigins: ["https://*.shop.test"], allowMethods: [GET, PUT], maxAge: 60}}]
      backendRefs: [{name: web, port: 80}]
