# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - filters:
        - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Share, value: 50%}], remove: [X-Debug]}}
        - {type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: X-Shop, value: open}]}}
      backendRefs: [{name: web, port: 80}]
