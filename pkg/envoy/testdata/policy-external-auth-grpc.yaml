# show: RouteConfiguration port-80 | virtual_hosts.0.routes.0.typed_per_filter_config
# show: Cluster ns/other:80/grpc | typed_extension_protocol_options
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
  externalAuth: {protocol: GRPC, backendRef: {name: other, port: 80}, timeout: 2s}
