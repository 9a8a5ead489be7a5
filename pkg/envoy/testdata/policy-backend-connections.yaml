# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.route
# show: Cluster ns/near:80/41449a96d6f1-ca70e507ddca
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [{name: near, port: 80}]
---
{kind: Service, metadata: {name: near}, spec: {clusterIP: 10.0.0.9, trafficDistribution: PreferSameZone, ports: [{port: 80}]}}
---
kind: TrafficPolicy
metadata: {name: p}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  timeouts: {connect: 1s, idleRequest: 1h, idleBackendConnection: 4s}
  loadBalancer: {slowStart: {window: 1m}}
  backendTLS: {pinnedCertificates: [abababababababababababababababababababababababababababababababab]}
