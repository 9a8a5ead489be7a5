package proxyconfig

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// RememberSaved keeps an instance's saved configuration for use before its first Sync, if the data has the hash
// that its status records. After a bad certificate renewal this is the only copy of the last good key pair.
// An earlier copy is dropped once the status records another hash, because it may hold a key that has been replaced.
func (s *Store) RememberSaved(id pki.Identity, data []byte, hash string, parts ...xds.Part) {
	valid := hashOf(data) == hash && len(parts) == len(xds.PartNames(data))
	s.update(nameOf(id), func(r *record) {
		switch {
		case len(parts) > 0 && r.lastSaved != nil && r.lastSaved.uid == id.UID && r.lastSaved.hash == hash:
			// The hash does not show whether a part has been edited since.
		case valid:
			r.lastSaved = &savedCopy{uid: id.UID, hash: hash, data: data, parts: parts}
		case r.lastSaved != nil && r.lastSaved.hash != hash:
			r.lastSaved = nil
		}
	})
}

// ForgetSaved drops what RememberSaved has kept. A standby needs it, because it never syncs.
func (s *Store) ForgetSaved(instance types.NamespacedName) {
	s.update(instance, func(r *record) { r.lastSaved = nil })
}

// A KeyPairLookup returns the key pair that an instance's proxies have from a Secret, or nil.
type KeyPairLookup func(secret types.NamespacedName) *model.KeyPair

// ServedKeyPairs returns a lookup for one translation. It reads the configuration at most once, however many Secrets are invalid.
func (s *Store) ServedKeyPairs(id pki.Identity) KeyPairLookup {
	served := sync.OnceValue(func() envoy.Resources { return s.lastServed(id).Resources() })
	return func(secret types.NamespacedName) *model.KeyPair { return envoy.KeyPairIn(served(), secret.String()) }
}

// HostUsersIn returns a lookup of the namespaces whose routes a configuration has on a host name. It reads the configuration at most once.
func HostUsersIn(resources func() envoy.Resources) func(port uint32, host string) []string {
	byHost := sync.OnceValue(func() map[envoy.HostOnPort][]string { return envoy.NamespacesByHost(resources()) })
	return func(port uint32, host string) []string { return byHost()[envoy.HostOnPort{Port: port, Name: host}] }
}

// ServedHostUsers is HostUsersIn for what the instance's proxies have.
func (s *Store) ServedHostUsers(id pki.Identity) func(port uint32, host string) []string {
	return HostUsersIn(func() envoy.Resources { return s.lastServed(id).Resources() })
}

// ServedNamespaces returns the namespaces of the backends that the instance's proxies send traffic to.
func (s *Store) ServedNamespaces(id pki.Identity) []string {
	namespaces := sets.New[string]()
	for _, backend := range s.servedBackends(id) {
		if backend.Namespace != "" {
			namespaces.Insert(backend.Namespace)
		}
	}
	return sets.List(namespaces)
}

// ServesUDP reports whether the instance's proxies have the backend of a UDPRoute.
func (s *Store) ServesUDP(id pki.Identity) bool {
	return slices.ContainsFunc(s.servedBackends(id), func(backend model.BackendName) bool { return backend.UDP })
}

func (s *Store) servedBackends(id pki.Identity) (backends []model.BackendName) {
	served := s.lastServed(id)
	names := served.ListedBackends()
	for _, resources := range served.Resources() {
		names = slices.AppendSeq(names, maps.Keys(resources))
	}
	for _, name := range names {
		if backend, ok := model.ParseBackendName(name); ok {
			backends = append(backends, backend)
		}
	}
	return backends
}

// lastServed returns what the proxies are being sent, or else the saved configuration, or else nil.
func (s *Store) lastServed(id pki.Identity) *xds.Snapshot {
	var current record
	s.update(nameOf(id), func(r *record) { current = *r })

	if current.config != nil && current.config.id == id {
		if group := current.config.group.Load(); group != nil {
			state := group.State()
			return sentTo(&state)
		}
	}
	if current.lastSaved == nil || current.lastSaved.uid != id.UID {
		return nil
	}
	snapshot, _ := xds.LoadWithParts(current.lastSaved.data, current.lastSaved.parts) // damaged data counts as none
	return snapshot
}
