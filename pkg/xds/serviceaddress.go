package xds

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/wire"
)

// The version of live endpoints is "<hash>@<host>:<port>". The host is the Service's cluster IP, or the DNS name of a headless
// Service. Envoy reports its versions on every new stream, so an OutageServer learns each address from Envoy itself. Unlike the
// saved configuration, that report is never older than what Envoy runs. Agents of earlier releases keep running after an
// upgrade, so this form must not change.
const (
	addressSeparator = "@"
	// clusterIPVersion takes the place of the hash while the only endpoint is the cluster IP that an OutageServer has sent.
	clusterIPVersion = "service"
)

// Field numbers of Envoy's messages. They are read and written by hand, so that the agent does not link Envoy's cluster types.
const (
	clusterLoadAssignmentField = 33 // Cluster.load_assignment
	clusterNameField           = 1  // ClusterLoadAssignment.cluster_name
	localitiesField            = 2  // ClusterLoadAssignment.endpoints
	lbEndpointsField           = 2  // LocalityLbEndpoints.lb_endpoints
	endpointField              = 1  // LbEndpoint.endpoint
	addressField               = 1  // Endpoint.address
	healthCheckConfigField     = 2  // Endpoint.health_check_config
	disableHealthCheckField    = 4  // Endpoint.HealthCheckConfig.disable_active_health_check
	socketAddressField         = 1  // Address.socket_address
	hostField                  = 2  // SocketAddress.address
	portField                  = 3  // SocketAddress.port_value
)

// A serviceAddress reaches a Service's pods without the operator.
type serviceAddress struct {
	host string
	port uint16
}

// addressInVersion returns the address that a version of endpoints carries, if it has one.
func addressInVersion(version string) (serviceAddress, bool) {
	_, text, _ := strings.Cut(version, addressSeparator)
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		return serviceAddress{}, false
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return serviceAddress{}, false
	}
	return serviceAddress{host: host, port: uint16(port)}, true
}

func (a serviceAddress) version(prefix string) string {
	return prefix + addressSeparator + net.JoinHostPort(a.host, strconv.Itoa(int(a.port)))
}

// isClusterIP is false for a headless Service.
func (a serviceAddress) isClusterIP() bool {
	_, err := netip.ParseAddr(a.host)
	return err == nil
}

// addressSource returns the resource that holds the address of an Envoy cluster's Service.
func (s *Snapshot) addressSource(cluster string) *discoveryv3.Resource {
	if standalone := s.standaloneClusters[cluster+proxypod.StandaloneSuffix]; standalone != nil {
		return standalone
	}
	return s.resources[endpoints][cluster]
}

// addressIn decodes the result of addressSource. A headless Service with a named target port has no address.
func addressIn(source *discoveryv3.Resource) (serviceAddress, bool) {
	message := source.GetResource().GetValue()
	if source.GetResource().GetTypeUrl() == typeURLs[clusters] {
		message = wire.Bytes(message, clusterLoadAssignmentField)
	}
	for _, number := range []protowire.Number{localitiesField, lbEndpointsField, endpointField, addressField, socketAddressField} {
		message = wire.Bytes(message, number)
	}
	port, _ := protowire.ConsumeVarint(wire.Field(message, portField))
	address := serviceAddress{host: string(wire.Bytes(message, hostField)), port: uint16(port)}
	return address, address.host != "" && address.port != 0
}

// withAddress returns live endpoints whose version carries the address in source.
func withAddress(live, source *discoveryv3.Resource) *discoveryv3.Resource {
	address, ok := addressIn(source)
	if !ok {
		return live
	}
	return &discoveryv3.Resource{Name: live.GetName(), Version: address.version(live.GetVersion()), Resource: live.GetResource()}
}

// withClusterIP returns live endpoints with the cluster IP in their version as one more endpoint.
func withClusterIP(live *discoveryv3.Resource) *discoveryv3.Resource {
	address, _ := addressInVersion(live.GetVersion())
	if !address.isClusterIP() {
		return live
	}
	// Appending a repeated field to an encoded message adds an element to it.
	body := slices.Concat(live.GetResource().GetValue(), encodeLocality(encodeClusterIP(address)))
	return endpointsResource(live.GetName(), address.version(hash(body)), body)
}

// clusterIPEndpoints returns endpoints that consist of the Service's cluster IP.
func clusterIPEndpoints(cluster string, address serviceAddress) *discoveryv3.Resource {
	return endpointsResource(cluster, address.version(clusterIPVersion), encodeAssignment(cluster, encodeClusterIP(address)))
}

// headlessEndpoints returns endpoints that consist of the pods of a headless Service.
func headlessEndpoints(cluster string, address serviceAddress, pods []netip.Addr) *discoveryv3.Resource {
	var encoded [][]byte
	for _, pod := range pods {
		encoded = append(encoded, encodeEndpoint(pod.String(), address.port))
	}
	body := encodeAssignment(cluster, encoded...)
	return endpointsResource(cluster, address.version(hash(body)), body)
}

func endpointsResource(cluster, version string, body []byte) *discoveryv3.Resource {
	return &discoveryv3.Resource{Name: cluster, Version: version, Resource: &anypb.Any{TypeUrl: typeURLs[endpoints], Value: body}}
}

func encodeAssignment(cluster string, encodedEndpoints ...[]byte) []byte {
	return append(wire.EncodeBytes(clusterNameField, []byte(cluster)), encodeLocality(encodedEndpoints...)...)
}

func encodeLocality(encodedEndpoints ...[]byte) []byte {
	var locality []byte
	for _, endpoint := range encodedEndpoints {
		locality = append(locality, wire.EncodeBytes(lbEndpointsField, wire.EncodeBytes(endpointField, endpoint))...)
	}
	return wire.EncodeBytes(localitiesField, locality)
}

// encodeClusterIP exempts the endpoint from health checks. Otherwise it would be unhealthy until its first probe, and a single
// failing pod could make the whole Service unhealthy.
func encodeClusterIP(address serviceAddress) []byte {
	return append(encodeEndpoint(address.host, address.port), encodeExemption()...)
}

func encodeExemption() []byte {
	return wire.EncodeBytes(healthCheckConfigField, wire.EncodeVarint(disableHealthCheckField, 1))
}

func encodeEndpoint(ip string, port uint16) []byte {
	socket := append(wire.EncodeBytes(hostField, []byte(ip)), wire.EncodeVarint(portField, uint64(port))...)
	return wire.EncodeBytes(addressField, wire.EncodeBytes(socketAddressField, socket))
}
