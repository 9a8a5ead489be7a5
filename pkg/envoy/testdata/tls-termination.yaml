# show: Listener port-443 | filter_chains.0.filter_chain_match
# show: Listener port-443 | filter_chains.0.transport_socket
# show: Secret ns/cert
# show: RouteConfiguration port-443/shop_test | virtual_hosts.1
kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: https, port: 443, protocol: HTTPS, hostname: shop.test, tls: {certificateRefs: [{name: cert}]}}
    - {name: wiki, port: 443, protocol: HTTPS, hostname: wiki.test, tls: {certificateRefs: [{name: cert}]}}
