kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: udp, port: 53, protocol: UDP}
    - {name: tcp, port: 53, protocol: TCP}
    - {name: twin, port: 54, protocol: UDP}
    - {name: other-twin, port: 54, protocol: UDP}
    - {name: no-udp-port, port: 55, protocol: UDP}
    - {name: password, port: 56, protocol: UDP}
    - {name: balanced, port: 57, protocol: UDP}
    - {name: direct, port: 58, protocol: UDP}
    - {name: route-password, port: 59, protocol: UDP}
---
{kind: Service, metadata: {name: dns}, spec: {clusterIP: 10.0.0.9, ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}}
---
kind: BackendTLSPolicy
metadata: {name: tcp-only}
spec: {targetRefs: [{kind: Service, name: dns}], validation: {hostname: dns.test, wellKnownCACertificates: System}}
---
{kind: TCPRoute, metadata: {name: dns}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [{name: dns, port: 53}]}]}}
---
{kind: UDPRoute, metadata: {name: no-udp-port}, spec: {parentRefs: [{name: gw, port: 55}], rules: [{backendRefs: [{name: b, port: 80}]}]}}
---
kind: UDPRoute
metadata: {name: restricted}
spec: {parentRefs: [{name: gw, port: 57}, {name: gw, port: 58}], rules: [{backendRefs: [{name: dns, port: 53}]}]}
---
{kind: UDPRoute, metadata: {name: password}, spec: {parentRefs: [{name: gw, port: 59}], rules: [{backendRefs: [{name: dns, port: 53}]}]}}
---
kind: UDPRoute
metadata: {name: dns}
spec:
  parentRefs: [{name: gw, port: 53}, {name: gw, port: 56}]
  rules: [{backendRefs: [{name: dns, port: 53, weight: 3}, {name: c, namespace: other, port: 80}]}]
---
{kind: Secret, metadata: {name: keys}, data: {client: a2V5}}
---
kind: TrafficPolicy
metadata: {name: whole}
spec: {targetRefs: [{kind: Gateway, name: gw}], clientAddress: {proxyProtocol: true}, healthCheck: {interval: 1s, timeout: 1s}}
---
{kind: TrafficPolicy, metadata: {name: direct}, spec: {targetRefs: [{kind: Gateway, name: gw, sectionName: direct}], clientAddress: {}}}
---
{kind: TrafficPolicy, metadata: {name: restricted}, spec: {targetRefs: [{kind: UDPRoute, name: restricted}], addressRules: {deny: [10.0.0.1]}}}
---
kind: TrafficPolicy
metadata: {name: listener-key}
spec: {targetRefs: [{kind: Gateway, name: gw, sectionName: password}], apiKey: {secretRef: {name: keys}, header: X-Key}}
---
kind: TrafficPolicy
metadata: {name: route-key}
spec: {targetRefs: [{kind: UDPRoute, name: password}], apiKey: {secretRef: {name: keys}, header: X-Key}}
---
{kind: TrafficPolicy, metadata: {name: outliers}, spec: {targetRefs: [{kind: UDPRoute, name: dns}], outlierDetection: {}}}
