apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# Nothing outside the cluster's own network can reach the kubelet.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
failSwapOn: false
oomScoreAdj: 0
# Imported images cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volume-plugins
