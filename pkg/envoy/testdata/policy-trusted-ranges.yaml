# show: Listener port-80 | filter_chains.1.filter_chain_match
# show: Listener port-80 | filter_chains.1.filters.0.typed_config.original_ip_detection_extensions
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
  clientAddress: {trustedRanges: [10.0.0.0/8, "::/0"]}
  addressRules: {deny: [192.0.2.1]}
