// Package backendlist describes an Envoy cluster whose endpoints are computed from a list of backends. There are two such
// kinds: the cluster of an ExternalName Service, and that of a UDPRoute with several backends. It is pure.
package backendlist

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Key names the entry of a ClusterLoadAssignment's named_endpoints whose hostname holds a List. Envoy ignores that field.
const Key = "gatehouse.dev/backends"

// totalWeight is what the weights of a cluster's endpoints add up to, before they are rounded.
const totalWeight = 1 << 24

// A List is the backends of one Envoy cluster. Its string form is a stored format.
type List []Backend

// A Backend is one entry of a List.
type Backend struct {
	Weight uint32
	// Name is a model.BackendName. It is empty if the reference to the backend is invalid.
	Name string
	// Host and Port reach the backend without the operator. Host is a cluster IP, a DNS name, or empty if there is neither.
	Host string
	Port uint16
}

// String returns "<weight>,<name>,<host>:<port>;" for each backend.
func (l List) String() string {
	var text []byte
	for _, b := range l {
		text = fmt.Appendf(text, "%d,%s,%s;", b.Weight, b.Name, b.Address())
	}
	return string(text)
}

// Parse is the inverse of List.String. It returns nil for any other text.
func Parse(text string) (list List) {
	for text != "" {
		entry, rest, terminated := strings.Cut(text, ";")
		weightText, entry, _ := strings.Cut(entry, ",")
		name, address, _ := strings.Cut(entry, ",")
		weight, err := strconv.ParseUint(weightText, 10, 32)
		host, port, isAddress := SplitAddress(address)
		if !terminated || err != nil || weight == 0 || !isAddress {
			return nil
		}
		list = append(list, Backend{Weight: uint32(weight), Name: name, Host: host, Port: port})
		text = rest
	}
	return list
}

// Address returns "<host>:<port>".
func (b Backend) Address() string { return net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))) }

// SplitAddress is the inverse of Backend.Address.
func SplitAddress(address string) (host string, port uint16, ok bool) {
	host, portText, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(portText, 10, 16)
	return host, uint16(number), err == nil && portErr == nil
}

// ClusterIP returns the backend's address if that is no DNS name, and otherwise nil.
func (b Backend) ClusterIP() []netip.AddrPort {
	ip, err := netip.ParseAddr(b.Host)
	if err != nil {
		return nil
	}
	return []netip.AddrPort{netip.AddrPortFrom(ip, b.Port)}
}

// An Endpoint is an address with its load balancing weight.
type Endpoint struct {
	Address netip.AddrPort
	Weight  uint32
}

// Endpoints divides each backend's weight among its addresses. The result is sorted, and has each address once.
//
// Gateway API requires that the share of a backend without addresses is dropped, and not given to the others.
// It goes to port 0 of a loopback address, on which nothing can listen.
func (l List) Endpoints(addressesOf func(Backend) []netip.AddrPort) (endpoints []Endpoint) {
	if len(l) == 1 {
		for _, address := range addressesOf(l[0]) {
			endpoints = append(endpoints, Endpoint{Address: address, Weight: 1})
		}
		return endpoints
	}
	var total uint64
	for _, b := range l {
		total += uint64(b.Weight)
	}
	weights := map[netip.AddrPort]uint32{}
	for _, b := range l {
		addresses := addressesOf(b)
		if len(addresses) == 0 {
			addresses = []netip.AddrPort{netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), 0)}
		}
		for _, address := range addresses {
			weights[address] += uint32(max(1, totalWeight*uint64(b.Weight)/total/uint64(len(addresses))))
		}
	}
	for _, address := range slices.SortedFunc(maps.Keys(weights), netip.AddrPort.Compare) {
		endpoints = append(endpoints, Endpoint{Address: address, Weight: weights[address]})
	}
	return endpoints
}
