# The image that `make image` builds. It contains the operator and the agent.
image:
  repository: localhost/gatehouse
  # An empty tag means the chart's appVersion.
  tag: ""
  # An empty policy keeps Kubernetes' default.
  pullPolicy: ""
imagePullSecrets: []
# A Secret of type kubernetes.io/dockerconfigjson in the release's namespace, with which the proxy pods pull their images.
# It is copied into the namespace of every instance, where tenants can read it.
proxyPullSecret: ""
# Whether to leave the user ID of the proxy pods to the platform, as OpenShift requires.
omitProxyUserID: false

# Labels for every object except the cluster resources.
commonLabels: {}

# The number of operator replicas. One is the leader, and the others are standbys.
replicas: 2
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 1Gi}
podAnnotations: {}
podLabels: {}
podSecurityContext: {}
nodeSelector: {}
tolerations: []
affinity: {}
# An empty list keeps the default, which prefers to spread the replicas over nodes.
topologySpreadConstraints: []
priorityClassName: ""

# A ServiceMonitor for the operator's metrics. It needs the CRDs of the Prometheus operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
# A PodMonitor for the proxies' metrics. It needs the same CRDs.
podMonitor:
  enabled: false
  interval: 30s
  labels: {}

# The namespaces to serve. An empty list means all namespaces. Otherwise the operator gets Roles only in those listed.
namespaces: []
# Whether to install the CRDs, the IngressClass, the replica limit policy and the roles for users.
# If a Kubernetes cluster has several releases, set this on only one of them.
clusterResources: true
# Whether those roles let view, edit and admin use Gateway API's objects, and admin write MultiClusterGateways.
routeRoles: true
# What the admission webhook does with errors: warn, refuse or "off". It needs clusterResources, and all namespaces.
webhook: warn

# Each of these values sets the operator flag of the same name. An empty value keeps the flag's default.
envoyImage: ""
controllerName: ""
gatewayServiceType: ""
proxyUpdateInterval: ""
classRolloutInterval: ""
# Names and wildcards that ExternalName Services may have as backends, such as [api.example.com, "*.example.net"].
allowedExternalNames: []
logFormat: text
# The GatewayClass to create once Gateway API is installed. An empty value creates none.
gatewayClass: gatehouse

# To register instances in DNS, set both server and zone.
dns:
  server: ""
  zone: ""
  # The name of a Secret in the release's namespace whose entry "key" is the TSIG key.
  keySecret: gatehouse-dns-key

# Additional operator flags, such as --workers=16.
extraArgs: []
