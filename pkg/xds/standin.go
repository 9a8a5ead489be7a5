package xds

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/encoding/protowire"

	"gatehouse.dev/gatehouse/pkg/internal/wire"
)

// Field numbers of Envoy's messages, besides those in serviceaddress.go.
const (
	healthChecksField        = 8 // Cluster.health_checks
	timeoutField             = 1 // HealthCheck.timeout
	secondsField             = 1 // Duration.seconds
	nanosField               = 2 // Duration.nanos
	policyField              = 4 // ClusterLoadAssignment.policy
	overprovisioningField    = 3 // ClusterLoadAssignment.Policy.overprovisioning_factor
	wrappedValueField        = 1 // UInt32Value.value
	localityField            = 1 // LocalityLbEndpoints.locality
	priorityField            = 5 // LocalityLbEndpoints.priority
	subZoneField             = 3 // Locality.sub_zone
	metadataField            = 3 // LbEndpoint.metadata
	additionalAddressesField = 4 // Endpoint.additional_addresses
	stringValueField         = 3 // Value.string_value
)

// probeTimeout returns the timeout of an Envoy cluster's health check, if it has one.
func probeTimeout(cluster *discoveryv3.Resource) (time.Duration, bool) {
	check := wire.Bytes(cluster.GetResource().GetValue(), healthChecksField)
	timeout := wire.Bytes(check, timeoutField)
	seconds, _ := protowire.ConsumeVarint(wire.Field(timeout, secondsField))
	nanos, _ := protowire.ConsumeVarint(wire.Field(timeout, nanosField))
	return time.Duration(seconds)*time.Second + time.Duration(nanos), len(check) > 0
}

// withStandIns returns endpoints that end the warming of a cluster with a health check, and lose no request.
//
// The endpoints move to a locality that is named after the round. Envoy then replaces each of them and keeps its health. It
// counts the abandoned first probes as finished, which ends the warming, and probes again.
//
// An endpoint is unhealthy until it has passed a probe, so each gets a stand-in that is exempt from the health check. The
// stand-ins have a lower priority, and take requests only while no endpoint is healthy.
func withStandIns(original *discoveryv3.Resource, round int) *discoveryv3.Resource {
	checked := wire.EncodeBytes(localityField, wire.EncodeBytes(subZoneField, []byte(strconv.Itoa(round))))
	standIns := wire.EncodeVarint(priorityField, 1)
	placeholder := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	var count uint64
	for _, endpoint := range lbEndpointsIn(original) {
		checked = append(checked, wire.EncodeBytes(lbEndpointsField, endpoint)...)
		standIns = append(standIns, wire.EncodeBytes(lbEndpointsField, encodeStandIn(endpoint, placeholder))...)
		placeholder = placeholder.Next()
		count++
	}
	if count == 0 {
		return original
	}
	// With this factor, which is a percentage, one healthy endpoint is enough to keep all requests from the stand-ins.
	policy := wire.EncodeBytes(overprovisioningField, wire.EncodeVarint(wrappedValueField, 100*count))
	body := slices.Concat(
		wire.EncodeBytes(clusterNameField, []byte(original.GetName())),
		wire.EncodeBytes(localitiesField, checked),
		wire.EncodeBytes(localitiesField, standIns),
		wire.EncodeBytes(policyField, policy),
	)
	version := hash(body)
	if _, address, found := strings.Cut(original.GetVersion(), addressSeparator); found {
		version += addressSeparator + address
	}
	return endpointsResource(original.GetName(), version, body)
}

// encodeStandIn returns an LbEndpoint that leads to the same pod as the given one. Envoy drops an endpoint whose first address
// another has. The first address is therefore port 0 of a loopback address, on which nothing can listen, and Envoy moves on to
// the second at once.
func encodeStandIn(lbEndpoint []byte, placeholder netip.Addr) []byte {
	address := wire.Bytes(wire.Bytes(lbEndpoint, endpointField), addressField)
	endpoint := slices.Concat(
		encodeEndpoint(placeholder.String(), 0),
		encodeExemption(),
		wire.EncodeBytes(additionalAddressesField, wire.EncodeBytes(addressField, address)),
	)

	// A consistent hash must choose the same pod among the stand-ins as among the endpoints.
	socket := wire.Bytes(address, socketAddressField)
	port, _ := protowire.ConsumeVarint(wire.Field(socket, portField))
	hashKey := net.JoinHostPort(string(wire.Bytes(socket, hostField)), strconv.FormatUint(port, 10))
	metadata := encodeSingleEntry("envoy.lb", encodeSingleEntry("hash_key", wire.EncodeBytes(stringValueField, []byte(hashKey))))
	return append(wire.EncodeBytes(endpointField, endpoint), wire.EncodeBytes(metadataField, metadata)...)
}

// encodeSingleEntry returns a message whose first field is a map with one entry, such as a Metadata or a Struct.
func encodeSingleEntry(key string, value []byte) []byte {
	return wire.EncodeBytes(1, append(wire.EncodeBytes(1, []byte(key)), wire.EncodeBytes(2, value)...))
}

// lbEndpointsIn returns the encoded endpoints of all the localities of a ClusterLoadAssignment, which may be nil.
func lbEndpointsIn(assignment *discoveryv3.Resource) (encoded [][]byte) {
	for _, locality := range wire.Repeated(assignment.GetResource().GetValue(), localitiesField) {
		encoded = append(encoded, wire.Repeated(locality, lbEndpointsField)...)
	}
	return encoded
}
