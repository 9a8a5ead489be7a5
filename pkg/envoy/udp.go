package envoy

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	xdscorev3 "github.com/cncf/xds/go/xds/core/v3"
	xdsmatcherv3 "github.com/cncf/xds/go/xds/type/matcher/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	udpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/udp/udp_proxy/v3"
	networkv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/matching/common_inputs/network/v3"
	ipv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/matching/input_matchers/ip/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
)

const (
	// udpIdleTimeout is how long a session lasts without a datagram. Linux's connection tracking has the same default.
	udpIdleTimeout = 30 * time.Second
	// maxUDPSessions is the default for each Envoy cluster. A session needs a socket, and one forged datagram starts one.
	maxUDPSessions = 10_000
	// maxDatagramBytes allows for jumbo frames and large DNS responses. Envoy's default is 1,500.
	maxDatagramBytes = 9000
)

type udpPredicate = xdsmatcherv3.Matcher_MatcherList_Predicate

func (b *builder) addUDPListener(port model.Port, families model.Families) {
	name := listenerName(port)
	listener := &listenerv3.Listener{
		Name:              name,
		StatPrefix:        proxypod.TrafficStatPrefix + name,
		UdpListenerConfig: &listenerv3.UdpListenerConfig{DownstreamSocketConfig: udpSocketConfig()},
	}
	bind(listener, port.Number, hostsOf(families)...)
	listener.GetAddress().GetSocketAddress().Protocol = corev3.SocketAddress_UDP
	for _, additional := range listener.GetAdditionalAddresses() {
		additional.GetAddress().GetSocketAddress().Protocol = corev3.SocketAddress_UDP
	}
	// A listener without filters drops every datagram.
	if server := port.Servers[0]; len(server.Forward) > 0 {
		listener.Metadata = grantsMetadata(server.Grants)
		listener.ListenerFilters = []*listenerv3.ListenerFilter{{
			Name:       "envoy.filters.udp_listener.udp_proxy",
			ConfigType: &listenerv3.ListenerFilter_TypedConfig{TypedConfig: b.pack(b.udpProxy(name, server))},
		}}
	}
	b.add(name, listener)
}

func udpSocketConfig() *corev3.UdpSocketConfig {
	return &corev3.UdpSocketConfig{MaxRxDatagramSize: wrapperspb.UInt64(maxDatagramBytes)}
}

func (b *builder) udpProxy(listener string, server model.Server) *udpv3.UdpProxyConfig {
	forward := &xdsmatcherv3.Matcher_OnMatch{OnMatch: &xdsmatcherv3.Matcher_OnMatch_Action{
		Action: &xdscorev3.TypedExtensionConfig{Name: "route", TypedConfig: b.pack(&udpv3.Route{Cluster: b.udpCluster(listener, server)})},
	}}
	matcher := &xdsmatcherv3.Matcher{OnNoMatch: forward}
	if allowed := b.allowedSources(listener, server.Addresses); allowed != nil {
		matcher = &xdsmatcherv3.Matcher{MatcherType: &xdsmatcherv3.Matcher_MatcherList_{MatcherList: &xdsmatcherv3.Matcher_MatcherList{
			Matchers: []*xdsmatcherv3.Matcher_MatcherList_FieldMatcher{{Predicate: allowed, OnMatch: forward}},
		}}}
	}
	return &udpv3.UdpProxyConfig{
		StatPrefix:           listener,
		RouteSpecifier:       &udpv3.UdpProxyConfig_Matcher{Matcher: matcher},
		IdleTimeout:          durationpb.New(udpIdleTimeout),
		UpstreamSocketConfig: udpSocketConfig(),
		// This only affects backends that use consistent hashing.
		HashPolicies: []*udpv3.UdpProxyConfig_HashPolicy{{PolicySpecifier: &udpv3.UdpProxyConfig_HashPolicy_SourceIp{SourceIp: true}}},
		AccessLog:    b.accessLog(server.AccessLog, connections),
	}
}

// udpCluster returns the one Envoy cluster that the UDP proxy sends to. Several backends share one, with weighted endpoints.
func (b *builder) udpCluster(listener string, server model.Server) string {
	if len(server.Forward) == 1 {
		return b.cluster(server.Forward[0].Backend)
	}
	first := slices.IndexFunc(server.Forward, func(d model.Destination) bool { return d.Backend != nil })
	if first < 0 {
		return missingCluster
	}
	// All backends of a route have the same settings. Least-request balancing would distort the weights.
	backend := server.Forward[first].Backend
	settings := &model.Backend{Name: backend.Name, Tuning: backend.Tuning}
	if settings.Tuning.Balancing == model.LeastRequest {
		settings.Tuning.Balancing = model.RoundRobin
	}
	name := listener + "/" + server.Route
	b.put(name, b.buildBackend(name, settings).cluster)
	b.add(name, listAssignment(name, server.Forward...))
	return name
}

// withUDPDefaults returns the backend with a bound on its sessions, which Envoy counts as connections.
func withUDPDefaults(backend *model.Backend) *model.Backend {
	if !backend.Name.UDP {
		return backend
	}
	bounded := *backend
	bounded.Tuning.MaxConnections = cmp.Or(backend.Tuning.MaxConnections, maxUDPSessions)
	return &bounded
}

// allowedSources matches the datagrams that all the rules allow. It returns nil if they allow every one.
func (b *builder) allowedSources(listener string, all []*model.AddressRules) *udpPredicate {
	var conditions []*udpPredicate
	for _, rules := range all {
		if len(rules.Allow) > 0 {
			conditions = append(conditions, b.sourceIn(listener, rules.Allow))
		}
		if len(rules.Deny) > 0 {
			denied := &xdsmatcherv3.Matcher_MatcherList_Predicate_NotMatcher{NotMatcher: b.sourceIn(listener, rules.Deny)}
			conditions = append(conditions, &udpPredicate{MatchType: denied})
		}
	}
	if len(conditions) < 2 {
		return cmp.Or(conditions...)
	}
	return &udpPredicate{MatchType: &xdsmatcherv3.Matcher_MatcherList_Predicate_AndMatcher{
		AndMatcher: &xdsmatcherv3.Matcher_MatcherList_Predicate_PredicateList{Predicate: conditions},
	}}
}

func (b *builder) sourceIn(listener string, ranges []netip.Prefix) *udpPredicate {
	ip := &ipv3.Ip{StatPrefix: listener}
	for _, r := range ranges {
		ip.CidrRanges = append(ip.CidrRanges, &corev3.CidrRange{AddressPrefix: r.Addr().String(), PrefixLen: wrapperspb.UInt32(uint32(r.Bits()))})
	}
	return &udpPredicate{MatchType: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_{
		SinglePredicate: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate{
			Input: &xdscorev3.TypedExtensionConfig{Name: "source", TypedConfig: b.pack(&networkv3.SourceIPInput{})},
			Matcher: &xdsmatcherv3.Matcher_MatcherList_Predicate_SinglePredicate_CustomMatch{
				CustomMatch: &xdscorev3.TypedExtensionConfig{Name: "ranges", TypedConfig: b.pack(ip)},
			},
		},
	}}
}
