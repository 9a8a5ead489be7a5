# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [{name: web, port: 80}]
---
kind: TrafficPolicy
metadata: {name: p}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  apiKey: {secretRef: {name: keys}, header: X-API-Key, clientHeader: X-Client}
---
{kind: Secret, metadata: {name: keys}, data: {app: a2V5}}
