package envoy

import (
	"net/netip"
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	xffv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/http/original_ip_detection/xff/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// On a port with trusted ranges, each HTTP server has two filter chains with the same routes. One takes the connections from those
// ranges. The other takes the rest, and is the same as on a port that trusts nobody.

// filterChains returns the chains of one server.
func (b *builder) filterChains(listener string, port model.Port, server model.Server) []*listenerv3.FilterChain {
	if len(port.TrustedRanges) == 0 || len(server.Hosts) == 0 {
		return []*listenerv3.FilterChain{b.filterChain(listener, port, server)}
	}
	trusted := b.filterChain(listener, port, server)
	trusted.FilterChainMatch = &listenerv3.FilterChainMatch{
		ServerNames:        trusted.GetFilterChainMatch().GetServerNames(),
		SourcePrefixRanges: cidrRanges(port.TrustedRanges),
	}
	port.TrustedRanges = nil
	port.TrustedHops = 0
	return []*listenerv3.FilterChain{b.filterChain(listener, port, server), trusted}
}

func isForTrustedSources(chain *listenerv3.FilterChain) bool {
	return len(chain.GetFilterChainMatch().GetSourcePrefixRanges()) > 0
}

// cidrRanges returns distinct ranges. It splits a range of all addresses, which Envoy would confuse with having no range.
func cidrRanges(prefixes []netip.Prefix) (ranges []*corev3.CidrRange) {
	var split []netip.Prefix
	for _, prefix := range prefixes {
		if prefix.Bits() > 0 {
			split = append(split, prefix)
			continue
		}
		upper := prefix.Addr().AsSlice()
		upper[0] = 0x80
		upperHalf, _ := netip.AddrFromSlice(upper)
		split = append(split, netip.PrefixFrom(prefix.Addr(), 1), netip.PrefixFrom(upperHalf, 1))
	}
	slices.SortFunc(split, netip.Prefix.Compare)
	for _, prefix := range slices.Compact(split) {
		ranges = append(ranges, &corev3.CidrRange{AddressPrefix: prefix.Addr().String(), PrefixLen: wrapperspb.UInt32(uint32(prefix.Bits()))})
	}
	return ranges
}

// skipsTrustedEntries reports whether the client is the last entry of X-Forwarded-For that is outside the trusted ranges.
func skipsTrustedEntries(port model.Port) bool {
	return len(port.TrustedRanges) > 0 && port.TrustedHops == 0
}

// findClientAddress says how Envoy finds the client's address.
func (b *builder) findClientAddress(manager *hcmv3.HttpConnectionManager, port model.Port) {
	manager.UseRemoteAddress = wrapperspb.Bool(!skipsTrustedEntries(port))
	manager.XffNumTrustedHops = port.TrustedHops
	if skipsTrustedEntries(port) {
		manager.OriginalIpDetectionExtensions = []*corev3.TypedExtensionConfig{b.extension("envoy.http.original_ip_detection.xff",
			&xffv3.XffConfig{XffTrustedCidrs: &xffv3.XffTrustedCidrs{Cidrs: cidrRanges(port.TrustedRanges)}, SkipXffAppend: wrapperspb.Bool(false)})}
	}
}
