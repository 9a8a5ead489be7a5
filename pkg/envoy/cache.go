package envoy

import (
	"hash/maphash"
	"net/netip"
	"reflect"
	"slices"
	"sync/atomic"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/wire"
	"gatehouse.dev/gatehouse/pkg/model"
)

// A Cache holds the encoded routes and Envoy clusters of one instance's previous build. A change usually affects few of them, and
// comparing one is cheaper than building it. The zero value is ready to use. It is not safe for concurrent use.
type Cache struct {
	routes   map[routeKey]encodedRoute
	backends map[string]packedBackend
}

func newCache(previous *Cache) Cache {
	return Cache{
		routes:   make(map[routeKey]encodedRoute, len(previous.routes)),
		backends: make(map[string]packedBackend, len(previous.backends)),
	}
}

// A routeKey finds a cached route, which must still be compared. It includes the fields of the port and the server that a route depends on.
type routeKey struct {
	rule string
	path model.Text
	// conditions tells the matches of a rule apart that have the same path.
	conditions uint64
	port       uint32
	protocol   model.Protocol
	trustsHops bool
	nginx      bool
}

var conditionsSeed = maphash.MakeSeed()

func hashConditions(match *model.Match) uint64 {
	var hash maphash.Hash
	hash.SetSeed(conditionsSeed)
	maphash.WriteComparable(&hash, match.Method)
	for _, fields := range [][]model.Field{match.Headers, match.Queries} {
		maphash.WriteComparable(&hash, len(fields))
		for _, field := range fields {
			maphash.WriteComparable(&hash, field)
		}
	}
	return hash.Sum64()
}

type encodedRoute struct {
	source  model.Route
	trust   hopTrust
	encoded []byte
}

// hopTrust has the settings of a port that only the routes with an access policy depend on.
type hopTrust struct {
	hops   uint32
	ranges []netip.Prefix
}

func (t hopTrust) equal(other hopTrust) bool {
	return t.hops == other.hops && slices.Equal(t.ranges, other.ranges)
}

type packedBackend struct {
	source                         *model.Backend
	cluster, endpoints, standalone *anypb.Any
}

func (b *builder) encodedRoute(route model.Route, on httpServer) []byte {
	rule := route.Rule
	key := routeKey{
		rule:       rule.Name,
		path:       route.Match.Path,
		conditions: hashConditions(route.Match),
		port:       on.port.Number,
		protocol:   on.port.Protocol,
		trustsHops: on.port.TrustsHops(),
		nginx:      on.Nginx != nil,
	}
	cached, found := b.previous.routes[key]
	var trust hopTrust
	if rule.Guards != nil {
		trust = hopTrust{hops: on.port.TrustedHops, ranges: on.port.TrustedRanges}
	}
	if found && cached.trust.equal(trust) && (cached.source == route || reflect.DeepEqual(cached.source, route)) {
		b.addClustersOfBackends(rule)
		b.addClustersOfGuards(rule.Guards)
		b.addClustersOfPages(rule.ErrorPages)
	} else {
		cached.encoded = b.encodeWithVariants(route, on)
	}
	for _, backend := range rule.Nginx.Backends() {
		b.cluster(backend)
	}
	cached.source = route
	cached.trust = trust
	b.next.routes[key] = cached
	return cached.encoded
}

// addClustersOfBackends and the two functions after it add the Envoy clusters that building a cached route would have added.
func (b *builder) addClustersOfBackends(rule *model.Rule) {
	if !rule.Forwards() {
		return
	}
	for _, destination := range rule.Destinations {
		b.cluster(destination.Backend)
	}
	if upgrades := rule.ForUpgrades(); upgrades != nil {
		for _, destination := range upgrades.Destinations {
			b.cluster(destination.Backend)
		}
	}
	for _, mirror := range rule.Mirrors {
		b.cluster(mirror.Backend)
	}
}

func (b *builder) addClustersOfGuards(policy *model.AccessPolicy) {
	if policy == nil {
		return
	}
	if policy.BasicAuth != nil && policy.BasicAuth.ByAgent {
		b.authCluster(nil)
	}
	if policy.JWT != nil && policy.JWT.Keys.Inline == "" {
		b.jwksCluster(policy.JWT.Keys)
	}
	if policy.OIDC != nil {
		b.authCluster(policy.OIDC.Grants)
	}
	if policy.External != nil {
		b.cluster(policy.External.Backend)
	}
}

func (b *builder) addClustersOfPages(pages *model.ErrorPages) {
	if pages == nil {
		return
	}
	for _, page := range pages.Pages {
		b.cluster(page.Backend)
	}
}

// encode returns the route in wire format as a field of a virtual host, so that cached routes can be concatenated.
func (b *builder) encode(route *routev3.Route) []byte {
	return wire.EncodeBytes(routesField, b.pack(route).GetValue())
}

func (b *builder) addBackend(name string, backend *model.Backend) {
	cached, found := b.previous.backends[name]
	// A backend with TLS is always rebuilt, because building it may add a secret.
	if !found || backend.TLS != nil || cached.source != backend && !reflect.DeepEqual(cached.source, backend) {
		cached = b.buildBackend(name, backend)
	}
	cached.source = backend
	b.next.backends[name] = cached
	b.put(name, cached.cluster)
	b.put(name, cached.endpoints)
	if cached.standalone != nil {
		b.put(name+proxypod.StandaloneSuffix, cached.standalone)
	}
}

// A plainListener is that of an HTTP port with default settings.
type plainListener struct {
	name     string
	number   uint32
	families model.Families
	packed   *anypb.Any
}

// lastPlainListener was built for any instance. Thousands of instances that only have port 80 then build and keep one copy.
var lastPlainListener atomic.Pointer[plainListener]

func (b *builder) packedListener(name string, port model.Port, families model.Families) *anypb.Any {
	if !isPlain(port) {
		return b.pack(b.listener(name, port, families))
	}
	if last := lastPlainListener.Load(); last != nil && last.name == name && last.number == port.Number && last.families == families {
		return last.packed
	}
	packed := b.pack(b.listener(name, port, families))
	if b.err == nil {
		lastPlainListener.Store(&plainListener{name: name, number: port.Number, families: families, packed: packed})
	}
	return packed
}

// isPlain reports whether the port's listener depends only on its name and number.
func isPlain(port model.Port) bool {
	if len(port.Servers) != 1 {
		return false
	}
	server := port.Servers[0]
	if len(server.Hosts) == 0 || slices.ContainsFunc(server.Hosts, changesServerHeader) {
		return false
	}
	server.Hosts = nil
	port.Servers = []model.Server{server}
	return reflect.DeepEqual(port, model.Port{Number: port.Number, Protocol: model.HTTP, Servers: []model.Server{{}}})
}
