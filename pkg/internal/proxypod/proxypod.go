// Package proxypod holds the names and numbers that the operator, the agent and Envoy must agree on.
// Pods of earlier releases keep running after an upgrade, so none of these values may change.
package proxypod

// Ports that a proxy pod reserves. A Gateway cannot listen on them.
const (
	// ProbePort is where Envoy serves its readiness probe and its metrics.
	ProbePort = 19001
	// AgentPort is where the agent serves Envoy's preStop hook.
	AgentPort = 19002
)

// DrainedPath is the path on AgentPort that responds once Envoy has drained.
const DrainedPath = "/drained"

// DefaultDrainSeconds is how long a stopping pod waits for requests in flight, unless spec.pod says otherwise.
const DefaultDrainSeconds = 30

// Directories of a proxy pod.
const (
	// SocketDir holds the Unix sockets that Envoy and the agent share.
	SocketDir = "/run/gatehouse"
	// SecretDir is where the agent mounts the proxy Secret.
	SecretDir = "/etc/gatehouse"
	// PartsDirSuffix turns the name of that directory into the name of the one with the parts of a saved configuration.
	PartsDirSuffix = "-parts"
)

// Unix sockets in SocketDir.
const (
	AdminSocket = "admin.sock"
	XDSSocket   = "xds.sock"
	// LimitsSocket is where the agent counts requests for rate limits. Pods of release v0.1.0 do not have it.
	LimitsSocket = "limits.sock"
	// AuthSocket is where the agent checks passwords and sessions. Pods of release v0.1.0 do not have it.
	AuthSocket = "auth.sock"
)

// Keys of the proxy Secret, which are also the names of the files in SecretDir.
const (
	CertificateKey = "tls.crt"
	PrivateKeyKey  = "tls.key"
	CABundleKey    = "ca.crt"
	// OperatorKey holds the address of the xDS server. It is empty if the operator runs outside the Kubernetes cluster.
	OperatorKey = "operator"
	// ConfigKey holds the saved configuration.
	ConfigKey = "config"
	// SessionKeysKey holds the keys that encrypt session cookies.
	SessionKeysKey = "session-keys"
	// AgentKey holds AgentSettings as JSON, if a feature needs them.
	AgentKey = "agent"
)

// SavedParts is the number of further Secrets over which a large saved configuration is spread.
const SavedParts = 32

// Names in Envoy's configuration.
const (
	// ConfiguredCluster is an empty Envoy cluster that is sent after a complete configuration. The readiness probe requires it.
	ConfiguredCluster = "gatehouse-configured"
	// StandaloneSuffix marks an Envoy cluster that the agent serves, in place of the one without the suffix, while no operator answers.
	StandaloneSuffix = " standalone"
	// TrafficStatPrefix starts the statistics of users' traffic. The agent uses it to ignore probes while it drains Envoy.
	TrafficStatPrefix = "traffic_"
)

// ShutdownDelayVariable is the environment variable that tells the agent how long a stopping pod goes on serving.
const ShutdownDelayVariable = "GATEHOUSE_SHUTDOWN_DELAY"
