# show: Listener port-80 | filter_chains.0.filters.0.typed_config.upgrade_configs
# show: Listener port-80 | filter_chains.0.filters.0.typed_config.path_with_escaped_slashes_action
# show: Listener port-80 | filter_chains.0.filters.0.typed_config.common_http_protocol_options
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
  http: {escapedSlashes: Keep, underscoreHeaders: Allow, upgrades: [SPDY/3.1]}
