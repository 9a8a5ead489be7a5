# show: Listener port-80 | filter_chains.0.filters.0.typed_config.access_log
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
  accessLog: {fields: [path], requestHeaders: [X-Tenant], filter: {minStatus: 400, minDuration: 1s, excludePaths: [/healthz]}}
