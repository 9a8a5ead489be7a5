# The chart's values for the local cluster, which cannot pull the official Envoy image and has no load balancer.
envoyImage: localhost/gatehouse-envoy:local
gatewayServiceType: ClusterIP
extraArgs: [--gateway-address-ranges=192.0.2.0/24, --ingress-allow-snippets, --ingress-allowed-hosts=10.200.0.1]
