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

// notRouted are the ranges beside the private ones that the internet does not route, and that clusters use for pods and Services.
var notRouted = []netip.Prefix{
	netip.MustParsePrefix("100.64.0.0/10"),
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("192.0.2.0/24"),
	netip.MustParsePrefix("192.88.99.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("198.51.100.0/24"),
	netip.MustParsePrefix("203.0.113.0/24"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("2001:db8::/32"),
	netip.MustParsePrefix("fec0::/10"),
}

// MayDial is false for loopback, link-local, unspecified, multicast and broadcast addresses, in any of their forms.
func MayDial(ip netip.Addr) bool {
	ip = plainForm(ip)
	return ip.IsGlobalUnicast() && !thisNetwork.Contains(ip)
}

// IsPublic is true for an address that MayDial allows and that the internet routes.
func IsPublic(ip netip.Addr) bool {
	ip = plainForm(ip)
	return MayDial(ip) && !ip.IsPrivate() && !slices.ContainsFunc(notRouted, func(prefix netip.Prefix) bool { return prefix.Contains(ip) })
}

func plainForm(ip netip.Addr) netip.Addr {
	ip = ip.WithZone("").Unmap()
	if ipv4Compatible.Contains(ip) || nat64.Contains(ip) {
		bytes := ip.As16()
		return netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return ip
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
		case !MayDial(ip):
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
