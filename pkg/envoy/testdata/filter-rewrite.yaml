# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.route
# show: RouteConfiguration port-80 | virtual_hosts.0.routes.1.route
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - matches: [{path: {value: /api}}]
      filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]
      backendRefs: [{name: web, port: 80}]
    - filters: [{type: URLRewrite, urlRewrite: {hostname: web.test, path: {type: ReplaceFullPath, replaceFullPath: /index}}}]
      backendRefs: [{name: web, port: 80}]
