package instance

import (
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"

	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// The defaults of Config.
const (
	DefaultEnvoyImage = "docker.io/envoyproxy/envoy:distroless-v1.40.2@sha256:09ca6f2140a61ad8df11779a4a30d52b48433d444466328494f9188c9c35eded"
	// DefaultAgentImage is the image that `make image` builds. An operator that does not run in a pod uses it.
	DefaultAgentImage = "localhost/gatehouse:dev"
	// MaxSavedBytes is also the upper limit, because a Secret holds 1 MiB and the certificates need some of it.
	MaxSavedBytes = 1000 << 10
)

// Config holds the controller's clients and settings.
type Config struct {
	Kube      kubernetes.Interface
	Gatehouse versioned.Interface
	Recorder  record.EventRecorder
	// Namespaces are those to watch. None means all.
	Namespaces []string
	Queue      controller.Options
	// Resync is how often every instance and its DNS name are checked without an event.
	Resync time.Duration

	// Images are the defaults for new pod templates.
	Images resources.Images
	// AllowedRepositories are those from which an instance may choose its own Envoy image.
	AllowedRepositories []string
	// OmitUserID leaves the user and group of new pod templates to admission.
	OmitUserID bool
	// PullSecretFile has registry credentials of which each instance gets a copy. It may be empty.
	PullSecretFile string
	// UpdateInterval is the minimum time between two instances' moves to new default images. 0 leaves the move to their owners.
	UpdateInterval time.Duration

	// Authority returns the current CA. It is not called before Run.
	Authority func() *pki.Authority
	XDS       *xds.Server
	// XDSAddress is where pods reach XDS. It is empty if the operator runs outside the Kubernetes cluster.
	XDSAddress string
	// MaxSavedBytes limits the size of a saved configuration.
	MaxSavedBytes int

	// Registry is nil if instances are not registered in DNS.
	Registry Registry
}

// StoreOptions returns the options of the store that belongs with this configuration.
func (c Config) StoreOptions() proxyconfig.Options {
	return proxyconfig.Options{Server: c.XDS, OutsideCluster: c.outsideCluster(), MaxSavedBytes: c.MaxSavedBytes, Metrics: c.Queue.Metrics}
}

func (c Config) outsideCluster() bool { return c.XDSAddress == "" }
