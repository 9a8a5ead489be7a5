# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.match
# show: RouteConfiguration port-80 | virtual_hosts.0.routes.1.match
# show: RouteConfiguration port-80 | virtual_hosts.0.routes.2.match
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - matches:
        - {path: {type: Exact, value: /cart}, method: POST}
        - {path: {type: RegularExpression, value: "/item/[0-9]+"}, queryParams: [{name: lang, value: en}]}
        - {path: {value: /api}, headers: [{name: X-Version, type: RegularExpression, value: "v[12]"}]}
      backendRefs: [{name: web, port: 80}]
