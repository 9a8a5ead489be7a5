# show: Listener port-443 | listener_filters
# show: Listener port-443 | filter_chains.0
# show: Listener port-443 | filter_chains.1.filter_chain_match
# show: Listener port-443 | filter_chains.1.filters.0.typed_config.weighted_clusters
kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}}
---
kind: TLSRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  hostnames: [shop.test]
  rules:
    - backendRefs: [{name: web, port: 80}]
