{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: udp, port: 53, protocol: UDP}]}}
---
kind: UDPRoute
metadata: {name: dns}
spec:
  parentRefs: [{name: gw}]
  rules: [{backendRefs: [{name: dns, port: 53, weight: 2}, {name: headless, port: 53}, {name: missing, port: 53}]}]
---
{kind: TrafficPolicy, metadata: {name: p}, spec: {targetRefs: [{kind: UDPRoute, name: dns}], addressRules: {allow: [10.0.0.0/8], deny: [10.0.0.9]}}}
---
{kind: Service, metadata: {name: dns}, spec: {clusterIP: 10.0.0.1, ports: [{port: 53, protocol: UDP}]}}
---
{kind: Service, metadata: {name: headless}, spec: {clusterIP: None, ports: [{port: 53, targetPort: 5353, protocol: UDP}]}}
