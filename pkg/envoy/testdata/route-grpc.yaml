# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0
# show: Cluster ns/web:80 | typed_extension_protocol_options
kind: GRPCRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - matches: [{method: {service: shop.Cart, method: Add}}]
      backendRefs: [{name: web, port: 80}]
