# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.redirect
# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.typed_per_filter_config
# show: RouteConfiguration port-80 | virtual_hosts.0.routes.1.redirect
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - matches: [{path: {value: /old}}]
      filters: [{type: RequestRedirect, requestRedirect: {statusCode: 302, path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}]
    - filters: [{type: RequestRedirect, requestRedirect: {statusCode: 301, scheme: https, hostname: shop.test}}]
