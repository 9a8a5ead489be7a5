package envoy

import (
	"cmp"
	"net/netip"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	httpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/upstreams/http/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// missingCluster is the name of no Envoy cluster, so traffic that is sent to it fails.
const missingCluster = "invalid-backend"

// cluster adds the backend's Envoy cluster if necessary, and returns its name. Its only endpoint is the Service's cluster IP. The
// xDS server replaces that by the pods' addresses when it serves the cluster.
func (b *builder) cluster(backend *model.Backend) string {
	if backend == nil {
		return missingCluster
	}
	name := backend.Name.String()
	if b.markAdded(name) {
		b.addBackend(name, backend)
	}
	return name
}

func (b *builder) buildBackend(name string, backend *model.Backend) (built packedBackend) {
	cluster := &clusterv3.Cluster{
		Name:                          name,
		ClusterDiscoveryType:          &clusterv3.Cluster_Type{Type: clusterv3.Cluster_EDS},
		EdsClusterConfig:              &clusterv3.Cluster_EdsClusterConfig{EdsConfig: fromADS()},
		PerConnectionBufferLimitBytes: bufferLimit,
		TypedExtensionProtocolOptions: b.upstreamProtocolOptions(backend),
	}
	applyTuning(cluster, withUDPDefaults(backend))
	var grants []model.Grant
	if backend.Grant != nil {
		grants = append(grants, *backend.Grant)
	}
	if backend.TLS != nil {
		origination := *backend.TLS
		if !origination.OmitsServerName {
			origination.ServerName = cmp.Or(origination.ServerName, serviceHost(backend))
		}
		cluster.TransportSocket = b.upstreamTLS(&origination)
		grants = append(grants, backend.TLS.Grants...)
	}
	cluster.Metadata = grantsMetadata(grants)
	built.cluster = b.pack(cluster)

	if backend.ExternalName != "" {
		built.endpoints = b.pack(listAssignment(name, model.Destination{Backend: backend, Weight: 1}))
		return built
	}

	var addresses []netip.AddrPort
	if backend.Address.IsValid() {
		addresses = append(addresses, backend.Address)
	}
	built.endpoints = b.pack(assignment(name, addresses))

	if backend.HeadlessPort != 0 {
		// A headless Service has no cluster IP, so a proxy without an operator finds the pods through DNS.
		cluster.ClusterDiscoveryType = &clusterv3.Cluster_Type{Type: clusterv3.Cluster_STRICT_DNS}
		cluster.EdsClusterConfig = nil
		cluster.LoadAssignment = loadAssignment(name, socketAddress(serviceHost(backend), backend.HeadlessPort))
		built.standalone = b.pack(cluster)
	}
	return built
}

func serviceHost(backend *model.Backend) string {
	if backend.ExternalName != "" {
		return backend.ExternalName
	}
	return backend.Name.Name + "." + backend.Name.Namespace + ".svc"
}

func (b *builder) upstreamProtocolOptions(backend *model.Backend) map[string]*anypb.Any {
	idleTimeout := optionalDuration(backend.Tuning.IdleTimeout)
	options := &httpv3.HttpProtocolOptions{}
	switch {
	case backend.Version == model.HTTP2:
		options = explicitHTTP2(upstreamHTTP2())
	case backend.Version == model.AsClient:
		options.UpstreamProtocolOptions = &httpv3.HttpProtocolOptions_UseDownstreamProtocolConfig{
			UseDownstreamProtocolConfig: &httpv3.HttpProtocolOptions_UseDownstreamHttpConfig{Http2ProtocolOptions: upstreamHTTP2()},
		}
	case idleTimeout != nil || backend.Authorizer != nil:
		options.UpstreamProtocolOptions = &httpv3.HttpProtocolOptions_ExplicitHttpConfig_{ExplicitHttpConfig: &httpv3.HttpProtocolOptions_ExplicitHttpConfig{
			ProtocolConfig: &httpv3.HttpProtocolOptions_ExplicitHttpConfig_HttpProtocolOptions{HttpProtocolOptions: &corev3.Http1ProtocolOptions{}},
		}}
	default:
		return nil
	}
	if idleTimeout != nil {
		options.CommonHttpProtocolOptions = &corev3.HttpProtocolOptions{IdleTimeout: idleTimeout}
	}
	if backend.Authorizer != nil {
		options.HttpFilters = b.authorizerFilters(backend.Authorizer)
	}
	return b.protocolOptions(options)
}

func (b *builder) protocolOptions(options *httpv3.HttpProtocolOptions) map[string]*anypb.Any {
	return map[string]*anypb.Any{"envoy.extensions.upstreams.http.v3.HttpProtocolOptions": b.pack(options)}
}

func explicitHTTP2(options *corev3.Http2ProtocolOptions) *httpv3.HttpProtocolOptions {
	return &httpv3.HttpProtocolOptions{UpstreamProtocolOptions: &httpv3.HttpProtocolOptions_ExplicitHttpConfig_{
		ExplicitHttpConfig: &httpv3.HttpProtocolOptions_ExplicitHttpConfig{
			ProtocolConfig: &httpv3.HttpProtocolOptions_ExplicitHttpConfig_Http2ProtocolOptions{Http2ProtocolOptions: options},
		},
	}}
}

// Endpoints returns the ClusterLoadAssignment of a backend. The addresses must be distinct.
func Endpoints(backend model.BackendName, addresses []netip.AddrPort) (*anypb.Any, error) {
	var b builder
	packed := b.pack(assignment(backend.String(), addresses))
	return packed, b.err
}

// EndpointsByPriority is like Endpoints, for groups of addresses. Envoy uses a group when the earlier ones are unhealthy.
func EndpointsByPriority(backend model.BackendName, groups [][]netip.AddrPort) (*anypb.Any, error) {
	all := &endpointv3.ClusterLoadAssignment{ClusterName: backend.String()}
	for priority, addresses := range groups {
		group := assignment(all.GetClusterName(), addresses).GetEndpoints()[0]
		group.Priority = uint32(priority)
		all.Endpoints = append(all.Endpoints, group)
	}
	var b builder
	packed := b.pack(all)
	return packed, b.err
}

func assignment(cluster string, addresses []netip.AddrPort) *endpointv3.ClusterLoadAssignment {
	var sockets []*corev3.Address
	for _, address := range addresses {
		sockets = append(sockets, socketAddress(address.Addr().String(), uint32(address.Port())))
	}
	return loadAssignment(cluster, sockets...)
}

func loadAssignment(cluster string, addresses ...*corev3.Address) *endpointv3.ClusterLoadAssignment {
	all := &endpointv3.LocalityLbEndpoints{}
	for _, address := range addresses {
		all.LbEndpoints = append(all.LbEndpoints, &endpointv3.LbEndpoint{
			HostIdentifier: &endpointv3.LbEndpoint_Endpoint{Endpoint: &endpointv3.Endpoint{Address: address}},
		})
	}
	return &endpointv3.ClusterLoadAssignment{ClusterName: cluster, Endpoints: []*endpointv3.LocalityLbEndpoints{all}}
}
