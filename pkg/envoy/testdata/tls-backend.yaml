# show: Cluster ns/web:80 | transport_socket
kind: Gateway
metadata: {name: gw}
spec:
  tls: {backend: {clientCertificateRef: {name: cert}}}
  listeners:
    - {name: http, port: 80, protocol: HTTP}
---
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [{name: web, port: 80}]
---
kind: BackendTLSPolicy
metadata: {name: p}
spec:
  targetRefs: [{kind: Service, name: web}]
  validation: {hostname: web.test, wellKnownCACertificates: System}
