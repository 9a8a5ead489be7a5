# show: Listener port-80 | listener_filters
# show: Listener port-80 | filter_chains.0.filters.0.typed_config.xff_num_trusted_hops
kind: TrafficPolicy
metadata: {name: p}
spec:
  targetRefs: [{kind: Gateway, name: gw}]
  clientAddress: {proxyProtocol: true, trustedHops: 2}
