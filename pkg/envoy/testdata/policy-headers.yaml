# show: RouteConfiguration port-80 | response_headers_to_add
# show: RouteConfiguration port-80 | response_headers_to_remove
# show: Listener port-80 | filter_chains.0.filters.0.typed_config.server_header_transformation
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
  targetRefs: [{kind: Gateway, name: gw}]
  headers: {response: {set: [{name: X-Offer, value: 50%}], remove: [Server]}}
