# show: Listener port-5432
kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: tcp, port: 5432, protocol: TCP}
---
kind: TCPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [{name: web, port: 80}]
---
kind: TrafficPolicy
metadata: {name: p}
spec:
  targetRefs: [{kind: TCPRoute, name: shop}]
  addressRules: {allow: [10.0.0.0/8]}
