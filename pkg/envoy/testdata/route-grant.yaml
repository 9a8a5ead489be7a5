# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.metadata
# show: RouteConfiguration port-80 | virtual_hosts.0.routes.1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - matches: [{path: {value: /granted}}]
      backendRefs: [{name: web, namespace: team, port: 80}]
    - backendRefs: [{name: web, namespace: private, port: 80}]
---
{kind: Service, metadata: {name: web, namespace: team}, spec: {clusterIP: 10.0.0.3, ports: [{port: 80}]}}
---
kind: ReferenceGrant
metadata: {name: g, namespace: team}
spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ns}], to: [{kind: Service}]}
