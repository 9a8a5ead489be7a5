package envoy

import (
	"fmt"
	"slices"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authzv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_authz/v3"
	codecv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/upstream_codec/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// originalRequestHeaders describe the request as it was routed. They replace even what a trusted load balancer has sent, because
// one that passes on a client's X-Forwarded-Uri would let the client choose what is authorized.
var originalRequestHeaders = []*corev3.HeaderValue{
	{Key: "x-forwarded-for", Value: "%REQ(x-forwarded-for)%"},
	{Key: "x-forwarded-host", Value: "%REQ(:authority)%"},
	{Key: "x-forwarded-method", Value: "%REQ(:method)%"},
	{Key: "x-forwarded-proto", Value: "%REQ(x-forwarded-proto)%"},
	{Key: "x-forwarded-uri", Value: "%REQ(:path)%"},
}

func (b *builder) externalAuth(external *model.ExternalAuth) *authzv3.ExtAuthz {
	auth := &authzv3.ExtAuthz{
		TransportApiVersion: corev3.ApiVersion_V3,
		StatusOnError:       &typev3.HttpStatus{Code: typev3.StatusCode_ServiceUnavailable},
		// The authorization server belongs to a tenant, so its header changes are not trusted.
		ValidateMutations: true,
	}
	if external.Withheld != "" {
		auth.DisallowedHeaders = exactNames([]string{external.Withheld})
	}
	timeout := durationpb.New(external.Timeout)
	if external.GRPC {
		service := b.grpcService(external.Backend)
		service.Timeout = timeout
		auth.Services = &authzv3.ExtAuthz_GrpcService{GrpcService: service}
		// All ext_authz filters share one namespace of metadata, so the service could forge the agent's count of a rate limit.
		auth.EnableDynamicMetadataIngestion = wrapperspb.Bool(false)
		return auth
	}
	// The check passes through a router of its own, and an earlier filter may have copied a token's claim into these headers.
	auth.AllowedHeaders = exactNames(slices.DeleteFunc(slices.Clone(external.RequestHeaders), func(name string) bool {
		return slices.Contains(spelling.RouterHeaders, name)
	}))
	auth.Services = &authzv3.ExtAuthz_HttpService{HttpService: &authzv3.HttpService{
		ServerUri: &corev3.HttpUri{
			Uri:              "http://" + serviceHost(external.Backend),
			Timeout:          timeout,
			HttpUpstreamType: &corev3.HttpUri_Cluster{Cluster: b.cluster(external.Backend)},
		},
		PathPrefix:           external.PathPrefix,
		PathOverride:         external.Path,
		AuthorizationRequest: &authzv3.AuthorizationRequest{HeadersToAdd: originalRequestHeaders},
		AuthorizationResponse: &authzv3.AuthorizationResponse{
			AllowedUpstreamHeaders:        exactNames(external.BackendHeaders),
			AllowedClientHeadersOnSuccess: exactNames(external.ClientHeaders),
		},
	}}
	return auth
}

// keepFraming surrounds the filter that asks a tenant's gRPC service, which may set any header of the request and the response.
// A wrong length, method or status would corrupt the next message on a connection that other routes share.
// The added filters decide nothing, so their names have no scope.
func (b *builder) keepFraming(check *corev3.TypedExtensionConfig) []*corev3.TypedExtensionConfig {
	return []*corev3.TypedExtensionConfig{
		b.luaFilter("before_authorizer", beforeAuthorizerSource, nil),
		check,
		b.luaFilter("after_authorizer", afterAuthorizerSource, nil),
	}
}

// authorizerFilters returns the upstream filters of an authorization service's Envoy cluster. They turn its responses into those
// that ext_authz understands, which allows only status 200 and passes any other response to the client.
func (b *builder) authorizerFilters(responses *model.AuthorizerResponses) []*hcmv3.HttpFilter {
	context := luaContext{}
	for _, status := range responses.AllowStatuses {
		context[fmt.Sprint(status)] = structpb.NewBoolValue(true)
	}
	if responses.SignInURL != "" {
		context["signInURL"] = structpb.NewStringValue(responses.SignInURL)
	}
	return []*hcmv3.HttpFilter{
		b.httpFilter("authorizer", luaConfig(authorizerSource, context)),
		b.httpFilter("envoy.filters.http.upstream_codec", &codecv3.UpstreamCodec{}),
	}
}
