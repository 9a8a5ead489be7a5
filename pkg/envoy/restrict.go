package envoy

import (
	"maps"
	"slices"
	"strings"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

// RestrictOptions describe the desired resources that Restrict is given.
type RestrictOptions struct {
	// Incomplete means that some Secrets or ConfigMaps could not be read when the desired resources were translated.
	// Routes, hosts and filter chains that fail there, and missing certificates, then stay as they are in lastGood.
	Incomplete bool
	// KeepMissing means that the translation could not see some namespaces, so nothing that it lacks counts as deleted.
	// It requires Incomplete.
	KeepMissing bool
	// ClosedByPolicy names the rules of an incomplete configuration that fail because of their access policy.
	// Such a rule is closed if it has no access policy of its own in lastGood, because the policy must be new.
	ClosedByPolicy map[string]bool
	// Unrouted is the result of UnroutedServers for an incomplete configuration. Those servers are closed, unless KeepMissing is set.
	Unrouted []string
}

// UnroutedServers identifies the servers that are closed because they have no route. In built resources they look like those
// that are closed for lack of a Secret.
func UnroutedServers(ports []model.Port) (ids []string) {
	for _, port := range ports {
		for _, server := range port.Servers {
			if server.Unrouted {
				ids = append(ids, serverID(listenerName(port), server.Name))
			}
		}
	}
	slices.Sort(ids)
	return ids
}

func serverID(listener, serverName string) string { return listener + "/" + serverName }

// A Restriction is the result of Restrict.
type Restriction struct {
	// Resources is nil if nothing changes.
	Resources Resources
	// ClosedRules are the sorted, distinct names of the rules that desired serves and that fail in the result.
	// They have the form Kind/namespace/name/rule, as in desired. They are reported even if Resources is nil.
	ClosedRules []string
}

// Restrict keeps the last good configuration from granting access that the desired one has taken away.
// It closes the routes and filter chains whose access policy or credentials differ, and removes deleted routes,
// listeners and certificates. All other differences are ignored. Restricting the result again changes nothing.
//
// Envoy may have rejected any part of desired, so Restrict copies nothing from it, with one exception. If lastGood
// would serve the requests of a new route without that route's access policy, the route's match is added and fails.
// That is not done for a match that has a regular expression.
func Restrict(lastGood, desired Resources, options RestrictOptions) (Restriction, error) {
	compared := comparison{old: lastGood, desired: desired}
	if !options.Incomplete {
		compared = compared.withoutCommonParts()
	}
	return compared.restrict(options)
}

func (c comparison) restrict(options RestrictOptions) (Restriction, error) {
	r := &restrictor{
		editor:         newEditor(c.old),
		desired:        c.desired,
		incomplete:     options.Incomplete,
		keepMissing:    options.KeepMissing,
		closedByPolicy: options.ClosedByPolicy,
		unrouted:       options.Unrouted,
		closedRules:    map[string]bool{},
	}
	edit(r.editor, r.restrictListener)
	editContaining(r.editor, upstreamTLSType, r.restrictCluster)

	restriction := Restriction{ClosedRules: slices.Sorted(maps.Keys(r.closedRules))}
	if r.changed {
		c.restoreCommonParts(r.resources)
		// Each step can leave resources of the next type unused.
		r.removeUnusedRouteConfigurations()
		r.removeUnusedClusters()
		r.removeUnusedSecrets()
		restriction.Resources = r.resources
	}
	if r.err != nil {
		return Restriction{}, r.err
	}
	return restriction, nil
}

// A restrictor edits the last good resources. In its methods, "old" is from those and "desired" is from the desired ones.
type restrictor struct {
	*editor
	desired        Resources
	incomplete     bool
	keepMissing    bool
	closedByPolicy map[string]bool
	unrouted       []string
	closedRules    map[string]bool
}

// mayBeUnreadable reports whether a desired server that is closed may only lack something that could not be read.
func (r *restrictor) mayBeUnreadable(listener, serverName string) bool {
	_, unrouted := slices.BinarySearch(r.unrouted, serverID(listener, serverName))
	return r.incomplete && (r.keepMissing || !unrouted)
}

func (r *restrictor) restrictListener(name string, listener *listenerv3.Listener) (changed bool) {
	desiredListener := &listenerv3.Listener{}
	if !r.unpack(r.desired[listenerType][name], desiredListener) {
		if !r.keepMissing {
			r.remove(listenerType, name)
		}
		return false
	}
	if isUDP(listener) {
		return r.restrictUDPListener(listener, desiredListener)
	}
	old := r.parseChains(listener, r.resources)
	desired := r.parseChains(desiredListener, r.desired)

	// All counterparts are found before any chain is closed, so that the order of the chains does not matter.
	counterparts := map[string]*parsedChain{}
	for serverName, chain := range old {
		counterparts[serverName] = r.counterpartChain(name, chain, old, desired)
	}
	var open []*parsedChain
	for i, built := range listener.GetFilterChains() {
		if isForTrustedSources(built) {
			continue
		}
		chain := old[serverNameOf(built)]
		counterpart := counterparts[chain.serverName]
		switch {
		case chain.closed || counterpart != nil && counterpart.closed && r.mayBeUnreadable(name, counterpart.serverName):
			continue
		case r.keepMissing && counterpart == nil:
			continue
		case r.mustCloseChain(chain, counterpart):
			listener.FilterChains[i] = closedChain(built.GetFilterChainMatch())
			chain.closed = true
			changed = true
			continue
		case r.removeDeletedCertificates(chain.tls.GetCommonTlsContext()):
			built.TransportSocket = r.transportSocket(chain.tls)
			changed = true
		}
		open = append(open, chain)
	}

	alignTrustedChains(listener)

	for _, serverName := range slices.Sorted(maps.Keys(desired)) {
		wider := mostSpecific(old, serverName)
		if wider != nil && wider.serverName != serverName && r.bypassesChain(wider, desired[serverName]) {
			match := &listenerv3.FilterChainMatch{ServerNames: []string{serverName}}
			listener.FilterChains = append(listener.FilterChains, closedChain(match))
			old[serverName] = &parsedChain{serverName: serverName, closed: true}
			changed = true
		}
		if chain := old[serverName]; chain != nil && chain.closed {
			r.reportClosedChain(desired[serverName])
		}
	}

	restricted := map[*parsedRoutes]bool{}
	for _, chain := range open {
		if chain.routes != nil && !restricted[chain.routes] {
			restricted[chain.routes] = true
			r.restrictRoutes(chain.routes, desiredHosts(chain, counterparts[chain.serverName], old, desired))
		}
	}
	return changed
}

// alignTrustedChains gives each chain for trusted sources the fate of the chain before it, which is the same server's.
func alignTrustedChains(listener *listenerv3.Listener) {
	for i, chain := range listener.GetFilterChains() {
		if !isForTrustedSources(chain) {
			continue
		}
		main := listener.GetFilterChains()[i-1]
		chain.TransportSocket = main.GetTransportSocket()
		if len(main.GetFilters()) == 0 {
			listener.FilterChains[i] = closedChain(chain.GetFilterChainMatch())
		}
	}
}

// counterpartChain returns the desired chain that an old one has become, or nil.
func (r *restrictor) counterpartChain(listener string, chain *parsedChain, old, desired map[string]*parsedChain) *parsedChain {
	same := desired[chain.serverName]
	// A TLS listener keeps a closed chain for its own host name after its route has moved to another name.
	if same != nil && (!same.closed || chain.routes != nil || r.mayBeUnreadable(listener, same.serverName)) {
		return same
	}
	for _, serverName := range slices.Sorted(maps.Keys(desired)) {
		isNew := old[serverName] == nil || old[serverName].closed
		if isNew && chain.sharesRouteWith(desired[serverName]) {
			return desired[serverName]
		}
	}
	return same
}

func (r *restrictor) mustCloseChain(old, desired *parsedChain) bool {
	if desired == nil || desired.closed {
		return true
	}
	if (old.routes == nil) != (desired.routes == nil) || (old.tls == nil) != (desired.tls == nil) {
		return true // A listener of another protocol has replaced it.
	}
	certificates := old.tls.GetCommonTlsContext().GetTlsCertificateSdsSecretConfigs()
	if len(certificates) > 0 && !slices.ContainsFunc(certificates, r.certificateExists) {
		return true
	}
	return !r.sameChainAccess(old, desired)
}

func (r *restrictor) sameChainAccess(old, desired *parsedChain) bool {
	if old.addressRules != desired.addressRules || old.requiresClientCertificate() != desired.requiresClientCertificate() {
		return false
	}
	if old.clientCA == desired.clientCA {
		return true
	}
	if !r.incomplete || desired.clientCA == "" {
		return false
	}
	// A bundle that only lacks certificates may lack them because their ConfigMap could not be read.
	for certificate := range strings.SplitSeq(desired.clientCA, "-----END CERTIFICATE-----") {
		if !strings.Contains(old.clientCA, strings.TrimSpace(certificate)) {
			return false
		}
	}
	return true
}

// bypassesChain reports whether an old chain would accept the connections of a new one without the new one's checks.
func (r *restrictor) bypassesChain(old, desired *parsedChain) bool {
	if old.closed {
		return false
	}
	if desired.closed {
		return !r.incomplete // Its access policy or its CA may be invalid.
	}
	protected := desired.addressRules != "" || desired.clientCA != ""
	return protected && !r.sameChainAccess(old, desired)
}

// desiredHosts returns, by domain, the desired virtual hosts for the requests that an old chain receives.
// They include the hosts of new HTTPS listeners whose connections still reach that chain.
func desiredHosts(chain, counterpart *parsedChain, old, desired map[string]*parsedChain) map[string]*parsedHost {
	hosts := counterpart.routes.hostsByDomain()
	for serverName, other := range desired {
		if other.routes == counterpart.routes || mostSpecific(old, serverName) != chain {
			continue
		}
		for domain, host := range other.routes.hostsByDomain() {
			if mostSpecific(desired, domain) == other {
				hosts[domain] = host
			}
		}
	}
	return hosts
}

// restrictCluster removes a deleted client certificate. An Envoy cluster that desired lacks says nothing about its certificate.
func (r *restrictor) restrictCluster(name string, cluster *clusterv3.Cluster) bool {
	context := &tlsv3.UpstreamTlsContext{}
	if r.desired[clusterType][name] == nil || !r.unpack(cluster.GetTransportSocket().GetTypedConfig(), context) {
		return false
	}
	if !r.removeDeletedCertificates(context.GetCommonTlsContext()) {
		return false
	}
	cluster.TransportSocket = r.transportSocket(context)
	return true
}

func (r *restrictor) certificateExists(reference *tlsv3.SdsSecretConfig) bool {
	return r.incomplete || r.desired[secretType][reference.GetName()] != nil
}

func (r *restrictor) removeDeletedCertificates(context *tlsv3.CommonTlsContext) (changed bool) {
	deleted := func(reference *tlsv3.SdsSecretConfig) bool { return !r.certificateExists(reference) }
	if !slices.ContainsFunc(context.GetTlsCertificateSdsSecretConfigs(), deleted) {
		return false
	}
	context.TlsCertificateSdsSecretConfigs = slices.DeleteFunc(context.TlsCertificateSdsSecretConfigs, deleted)
	return true
}

// reportClosed records that a desired route fails in the result.
func (r *restrictor) reportClosed(desired *parsedRoute) {
	if desired.object != "" && (desired.serves() || r.closedByPolicy[desired.GetName()]) {
		r.closedRules[desired.GetName()] = true
	}
}

func (r *restrictor) reportClosedChain(desired *parsedChain) {
	hosts := desired.routes.hostsByDomain()
	if desired.routes != nil && isNginx(desired.routes.RouteConfiguration) {
		maps.DeleteFunc(hosts, func(domain string, _ *parsedHost) bool { return domain != desired.serverName })
	}
	for _, host := range hosts {
		for _, route := range host.routes {
			r.reportClosed(route)
		}
	}
}

// mostSpecific returns the entry that Envoy would choose for a host name, which may itself be a wildcard, or nil.
func mostSpecific[T any](byName map[string]*T, name string) *T {
	if entry := byName[name]; entry != nil {
		return entry
	}
	for {
		_, parent, found := strings.Cut(name, ".")
		if !found {
			return byName[model.AnyHost]
		}
		if entry := byName["*."+parent]; entry != nil {
			return entry
		}
		name = parent
	}
}
