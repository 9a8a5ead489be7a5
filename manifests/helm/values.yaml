# The image that `make image` builds. It contains the operator and the agent.
image:
  repository: localhost/gatehouse
  # An empty tag means the chart's appVersion.
  tag: ""
imagePullSecrets: []

# The number of operator replicas. One is the leader, and the others are standbys.
replicas: 2
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 1Gi}
nodeSelector: {}
tolerations: []
priorityClassName: ""

# The namespaces to serve. An empty list means all namespaces. Otherwise the operator gets Roles only in those listed.
namespaces: []
# Whether to install the CRDs, the IngressClass, the replica limit policy and the roles for users.
# If a Kubernetes cluster has several releases, set this on only one of them.
clusterResources: true

# Each of these values sets the operator flag of the same name. An empty value keeps the flag's default.
envoyImage: ""
controllerName: ""
gatewayServiceType: ""
proxyUpdateInterval: ""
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
