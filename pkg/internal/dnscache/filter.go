package dnscache

import (
	"fmt"
	"net/netip"
	"slices"
)

// maxAddresses bounds what one DNS response can add to Envoy's configuration.
const maxAddresses = 256

var (
	// thisNetwork includes the unspecified address, which Linux treats as loopback.
	thisNetwork = netip.MustParsePrefix("0.0.0.0/8")
	// These prefixes carry an IPv4 address in their last four bytes.
	ipv4Compatible = netip.MustParsePrefix("::/96")
	nat64          = netip.MustParsePrefix("64:ff9b::/96")
)

// mayDial is false for loopback, link-local, unspecified, multicast and broadcast addresses, in any of their forms.
func mayDial(ip netip.Addr) bool {
	ip = ip.WithZone("").Unmap()
	if ipv4Compatible.Contains(ip) || nat64.Contains(ip) {
		bytes := ip.As16()
		ip = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return ip.IsGlobalUnicast() && !thisNetwork.Contains(ip)
}

// usableAddresses returns the sorted addresses that may be dialled. The error lists those that may not.
//
// It keeps one family, so that a dual-stack server does not count twice. That is the family of the first address, because
// the resolver puts first what this host has a route to.
func usableAddresses(found []netip.Addr) (usable []netip.Addr, err error) {
	var refused []netip.Addr
	for _, ip := range found {
		ip = ip.WithZone("").Unmap()
		switch {
		case !mayDial(ip):
			refused = append(refused, ip)
		case len(usable) == 0 || usable[0].Is4() == ip.Is4():
			usable = append(usable, ip)
		}
	}
	if len(refused) > 0 {
		err = fmt.Errorf("it resolves to addresses that the proxies never dial: %v", refused[:min(len(refused), 4)])
	}
	slices.SortFunc(usable, netip.Addr.Compare)
	usable = slices.Compact(usable)
	return usable[:min(len(usable), maxAddresses)], err
}
