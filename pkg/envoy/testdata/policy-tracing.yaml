# show: Listener port-80 | filter_chains.0.filters.0.typed_config.tracing
kind: TrafficPolicy
metadata: {name: p}
spec:
  targetRefs: [{kind: Gateway, name: gw}]
  tracing: {backendRef: {name: other, port: 80}, samplePercent: 5}
