# show: Listener port-443 | filter_chains.0.transport_socket
# show: Secret port-443-clients
kind: Gateway
metadata: {name: gw}
spec:
  tls: {frontend: {default: {validation: {mode: AllowInsecureFallback, caCertificateRefs: [{kind: ConfigMap, name: ca}]}}}}
  listeners:
    - {name: https, port: 443, protocol: HTTPS, hostname: shop.test, tls: {certificateRefs: [{name: cert}]}}
---
{kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: $CERT_TWO}}
