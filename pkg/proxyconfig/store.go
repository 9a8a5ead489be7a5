// Package proxyconfig keeps the Envoy configuration of each instance, and links the Gateway and Ingress controllers to the instance controller.
//
// Those two set an instance's source. The instance controller calls Sync, which builds the
// configuration, serves it over xDS and says what to save. The instance controller then reports a State,
// to which they subscribe. The package has no Kubernetes client.
package proxyconfig

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// Options configure a Store.
type Options struct {
	Server *xds.Server
	// OutsideCluster is true if the proxies cannot reach Server, and so follow the saved configuration.
	OutsideCluster bool
	// MaxSavedBytes limits the size of a saved configuration.
	MaxSavedBytes int
	// Metrics may be nil.
	Metrics prometheus.Registerer
}

// A Store keeps one record for each instance.
type Store struct {
	options   Options
	metrics   *metrics
	endpoints *xds.Endpoints

	memory *budget.Pool
	// These three are set before the controllers run.
	resolver         Resolver
	syncSubscribers  []func(instance types.NamespacedName, urgent bool)
	stateSubscribers []func(instance types.NamespacedName, state State)

	mu      sync.Mutex
	records map[types.NamespacedName]*record
	// grantUsers has the instances that serve an earlier configuration, and the namespaces whose ReferenceGrants it needs.
	grantUsers map[types.NamespacedName]sets.Set[string]
}

// A record has three owners. Each part carries a UID and is removed by its own owner,
// so a slow sync of a deleted instance cannot damage a new instance of the same name.
type record struct {
	// The Gateway controller owns these.
	source    Source
	sourceUID string
	// The Ingress controller owns these.
	ingress    *IngressSource
	ingressUID string
	// The instance controller owns these.
	merged    *merged
	config    *config
	lastSaved *savedCopy
}

// A savedCopy is the encoded configuration that an instance's Secret last held.
type savedCopy struct {
	uid   string
	hash  string
	data  []byte
	parts []xds.Part
}

// NewStore returns an empty store. It gives the server the store's endpoints, unless the server has some.
func NewStore(options Options) *Store {
	s := &Store{
		options:    options,
		metrics:    newMetrics(options.Metrics),
		records:    map[types.NamespacedName]*record{},
		grantUsers: map[types.NamespacedName]sets.Set[string]{},
	}
	s.endpoints = xds.NewEndpoints(s.loadEndpoints, serviceOfCluster)
	if options.Server.Endpoints == nil {
		options.Server.Endpoints = s.endpoints
	}
	return s
}

// IdentityOf returns the identity by which the store and the xDS server know an instance.
func IdentityOf(instance *v1alpha1.GatewayInstance) pki.Identity {
	return pki.Identity{Namespace: instance.Namespace, Name: instance.Name, UID: string(instance.UID)}
}

func nameOf(id pki.Identity) types.NamespacedName {
	return types.NamespacedName{Namespace: id.Namespace, Name: id.Name}
}

// OnSyncNeeded subscribes to changes that call for another Sync. Every change is urgent, except an instance's first source.
// The subscriber must not block.
func (s *Store) OnSyncNeeded(subscriber func(instance types.NamespacedName, urgent bool)) {
	s.syncSubscribers = append(s.syncSubscribers, subscriber)
}

// OnState subscribes to the states that are reported. The subscriber must not block.
func (s *Store) OnState(subscriber func(instance types.NamespacedName, state State)) {
	s.stateSubscribers = append(s.stateSubscribers, subscriber)
}

func (s *Store) requestSync(instance types.NamespacedName, urgent bool) {
	for _, subscriber := range s.syncSubscribers {
		subscriber(instance, urgent)
	}
}

// Report passes the state that Sync returned to the subscribers, after the caller has added what it knows of the Service.
func (s *Store) Report(id pki.Identity, state State) {
	if m := state.Source.merged; m != nil {
		state.Source = m.gateway
		state.Ingress = m.ingress
		state.DisplacedRules = m.displacedRules
		state.DisplacedHosts = m.displacedHosts
	}
	for _, subscriber := range s.stateSubscribers {
		subscriber(nameOf(id), state)
	}
}

// Source returns the instance's source. It must not run twice at once for one instance.
func (s *Store) Source(id pki.Identity) Source {
	var current record
	s.update(nameOf(id), func(r *record) { current = *r })
	switch {
	case current.sourceUID != id.UID || !current.source.Decided():
		return Source{}
	case current.ingress == nil || current.ingressUID != id.UID:
		return current.source
	}
	m := current.merged
	if m == nil || m.uid != id.UID || m.gateway != current.source || m.ingress != current.ingress {
		m = s.merge(id, current)
		s.update(nameOf(id), func(r *record) { r.merged = m })
	}
	return m.source
}

// MemoryPool returns the pool of the operator's memory, which all controllers share. It must be called before they run.
func (s *Store) MemoryPool(limit int64) *budget.Pool {
	if s.memory == nil {
		s.memory = budget.NewPool(limit)
	}
	return s.memory
}

// SetSource replaces the instance's source, and requests a sync if it has changed.
func (s *Store) SetSource(id pki.Identity, source Source) {
	var previous Source
	s.update(nameOf(id), func(r *record) {
		if r.sourceUID == id.UID {
			previous = r.source
		}
		r.source = source
		r.sourceUID = id.UID
	})
	if source != previous {
		s.requestSync(nameOf(id), previous.Decided())
	}
}

// DeleteSource drops the source of an instance that no longer exists.
func (s *Store) DeleteSource(instance types.NamespacedName) {
	s.update(instance, func(r *record) {
		r.source = Source{}
		r.sourceUID = ""
	})
}

// Forget stops serving an instance that no longer exists. Its proxies keep what they have.
func (s *Store) Forget(instance types.NamespacedName) {
	s.update(instance, func(r *record) {
		if r.config != nil {
			s.options.Server.Remove(r.config.id)
		}
		r.config = nil
		r.merged = nil
		r.lastSaved = nil
		delete(s.grantUsers, instance)
	})
}

// update changes a record under the lock, and drops the record if that leaves it empty.
func (s *Store) update(instance types.NamespacedName, change func(*record)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.records[instance]
	if r == nil {
		r = &record{}
		s.records[instance] = r
	}
	change(r)
	if *r == (record{}) {
		delete(s.records, instance)
	}
}

// configOf returns the instance's configuration, and stops serving an earlier instance of the same name.
func (s *Store) configOf(id pki.Identity) (c *config) {
	s.update(nameOf(id), func(r *record) {
		if r.config != nil && r.config.id != id {
			s.options.Server.Remove(r.config.id)
			r.config = nil
		}
		if r.config == nil {
			r.config = &config{id: id}
		}
		c = r.config
	})
	return c
}
