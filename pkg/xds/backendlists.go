package xds

import (
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/encoding/protowire"

	"gatehouse.dev/gatehouse/pkg/internal/backendlist"
	"gatehouse.dev/gatehouse/pkg/internal/dnscache"
	"gatehouse.dev/gatehouse/pkg/internal/wire"
)

// This file computes the endpoints of the Envoy clusters that have a list of backends.
// The version of such endpoints is "<hash>@<list>", so that an OutageServer can compute them too.

// Field numbers of Envoy's messages, besides those in serviceaddress.go.
const (
	namedEndpointsField = 5 // ClusterLoadAssignment.named_endpoints
	mapKeyField         = 1
	mapValueField       = 2
	hostnameField       = 3 // Endpoint.hostname
	weightField         = 4 // LbEndpoint.load_balancing_weight
)

// backendListsIn returns the lists of backends by Envoy cluster, or nil if there are none.
func backendListsIn(assignments map[string]*discoveryv3.Resource) (lists map[string]backendlist.List) {
	for cluster, assignment := range assignments {
		entry := wire.Bytes(assignment.GetResource().GetValue(), namedEndpointsField)
		if string(wire.Bytes(entry, mapKeyField)) != backendlist.Key {
			continue
		}
		if lists == nil {
			lists = map[string]backendlist.List{}
		}
		lists[cluster] = backendlist.Parse(string(wire.Bytes(wire.Bytes(entry, mapValueField), hostnameField)))
	}
	return lists
}

// ListedBackends returns the names of the backends that Envoy clusters take their endpoints from. A nil snapshot has none.
func (s *Snapshot) ListedBackends() (names []string) {
	if s == nil {
		return nil
	}
	for _, list := range s.backendLists {
		for _, backend := range list {
			names = append(names, backend.Name)
		}
	}
	return names
}

func listInVersion(version string) backendlist.List {
	_, text, _ := strings.Cut(version, addressSeparator)
	return backendlist.Parse(text)
}

// versionSuffix is empty if a valid backend has no address, so that the endpoints stay as they are during an outage.
func versionSuffix(list backendlist.List) string {
	unnamed := slices.Clone(list)
	for i, backend := range list {
		if backend.Name != "" && backend.Host == "" {
			return ""
		}
		unnamed[i].Name = ""
	}
	return addressSeparator + unnamed.String()
}

// An addressFunc returns the addresses of a backend, if they are known.
type addressFunc func(backendlist.Backend) (addresses []netip.AddrPort, known bool)

// endpointsOfList falls back to the cluster IP of a backend whose addresses are not known.
// complete is false if such a backend has only a DNS name.
func endpointsOfList(cluster string, list backendlist.List, addressesOf addressFunc) (resource *discoveryv3.Resource, complete bool) {
	complete = true
	var locality []byte
	for _, endpoint := range list.Endpoints(func(backend backendlist.Backend) []netip.AddrPort {
		addresses, known := addressesOf(backend)
		if !known {
			addresses = backend.ClusterIP()
			complete = complete && (addresses != nil || backend.Host == "")
		}
		return addresses
	}) {
		locality = append(locality, wire.EncodeBytes(lbEndpointsField, slices.Concat(
			wire.EncodeBytes(endpointField, encodeEndpoint(endpoint.Address.Addr().String(), endpoint.Address.Port())),
			wire.EncodeBytes(weightField, wire.EncodeVarint(wrappedValueField, uint64(endpoint.Weight))),
		))...)
	}
	body := append(wire.EncodeBytes(clusterNameField, []byte(cluster)), wire.EncodeBytes(localitiesField, locality)...)
	return endpointsResource(cluster, hash(body)+versionSuffix(list), body), complete
}

// addressesOf returns the live addresses of a backend in a list, and subscribes to their next change.
func (w *endpointWatcher) addressesOf(backend backendlist.Backend) (addresses []netip.AddrPort, known bool) {
	if w == nil || backend.Name == "" {
		return nil, false
	}
	w.mu.Lock()
	resource := w.watch(w.keyOf(backend)).resource
	w.mu.Unlock()
	for _, endpoint := range lbEndpointsIn(resource) {
		socket := wire.Bytes(wire.Bytes(wire.Bytes(endpoint, endpointField), addressField), socketAddressField)
		port, _ := protowire.ConsumeVarint(wire.Field(socket, portField))
		if ip, err := netip.ParseAddr(string(wire.Bytes(socket, hostField))); err == nil {
			addresses = append(addresses, netip.AddrPortFrom(ip, uint16(port)))
		}
	}
	return addresses, resource != nil
}

// withDependents adds to the changed backends the Envoy clusters that list one of them.
func (w *endpointWatcher) withDependents(changed []string, target *Snapshot) []string {
	if len(changed) == 0 || len(target.backendLists) == 0 {
		return changed
	}
	slices.Sort(changed)
	hasChanged := func(backend backendlist.Backend) bool {
		_, found := slices.BinarySearch(changed, w.keyOf(backend))
		return found
	}
	all := slices.Clone(changed)
	for cluster, list := range target.backendLists {
		if slices.ContainsFunc(list, hasChanged) {
			all = append(all, cluster)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// awaitsDNS reports whether the proxy should keep the addresses that it has for a DNS name, because the name has not been
// resolved here yet. That is the case after a failover.
func (p *proxy) awaitsDNS(cluster string, target *Snapshot) bool {
	list := target.backendLists[cluster]
	if len(list) != 1 || !strings.HasSuffix(p.watches[endpoints].acked[cluster], versionSuffix(list)) {
		return false
	}
	_, known := p.live.addressesOf(list[0])
	return !known
}

func newNameCache(resolver Resolver, interval time.Duration, logger *slog.Logger, onChange func(name string)) *dnscache.Cache {
	return dnscache.New(dnscache.Config{
		Resolver: resolver,
		Interval: interval,
		OnChange: onChange,
		OnProblem: func(name string, err error) {
			logger.Warn("A backend's DNS name has a problem", "name", name, "err", err)
		},
	})
}

// resolveWith returns a function that knows the addresses of the backends that have a DNS name.
func resolveWith(names *dnscache.Cache) addressFunc {
	return func(backend backendlist.Backend) ([]netip.AddrPort, bool) {
		if backend.Host == "" || backend.ClusterIP() != nil {
			return nil, false
		}
		return names.Get(backend.Host, backend.Port)
	}
}
