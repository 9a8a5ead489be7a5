package envoy

import (
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	apikeyv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/api_key_auth/v3"
	basicv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/basic_auth/v3"
	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	rbacfilterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
)

// The name of an access filter starts with its scope, because in Envoy a route's filter replaces a virtual host's filter of the
// same name. Restrict recognizes access filters by these prefixes, so they are a stored format.
const (
	gatewayScope = "gateway"
	routeScope   = "route"
)

// These follow the scope in the name of an access filter.
const (
	addressFilter   = "addresses"
	apiKeyFilter    = "api_key"
	basicAuthFilter = "basic"
	externalFilter  = "external"
	// These two only pass a policy on to the filter that asks the agent.
	passwordHashFilter = "password_hash"
	oidcSettingsFilter = "oidc_settings"
)

const lookalikesPrefix = "lookalikes_of_"

// mustAuthenticate matches unless the shadow rules of the address filter have allowed the client.
var mustAuthenticate = &matcherv3.MetadataMatcher{
	Filter: "envoy.filters.http.rbac",
	Path:   []*matcherv3.MetadataMatcher_PathSegment{{Segment: &matcherv3.MetadataMatcher_PathSegment_Key{Key: "shadow_engine_result"}}},
	Value:  &matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_StringMatch{StringMatch: stringMatcher(model.Text{Value: "allowed"})}},
	Invert: true,
}

func isLookalikesFilter(name string) bool { return strings.HasPrefix(name, lookalikesPrefix) }

// accessFilters returns the filters that enforce an access policy, the cheapest first.
func (b *builder) accessFilters(scope string, policy *model.AccessPolicy, on httpServer) (filters []*corev3.TypedExtensionConfig) {
	if policy == nil {
		return nil
	}
	add := func(name string, config validatable) { filters = append(filters, b.extension(scope+"."+name, config)) }
	if policy.Exempt != nil {
		add("exempt", exemptionRecord(policy.Exempt))
	}
	if (policy.Addresses != nil || policy.Unauthenticated != nil) && on.port.TrustsHops() {
		// It has no scope, so that a route's filter replaces the host's, and Restrict does not count it as a change of policy.
		filters = append(filters, b.extension("client_address", requireClientAddress(on.port)))
	}
	if policy.Addresses != nil {
		add(addressFilter, &rbacfilterv3.RBAC{Rules: allowOnly(addressPrincipal(policy.Addresses))})
	} else if policy.Unauthenticated != nil {
		add(addressFilter, &rbacfilterv3.RBAC{ShadowRules: allowOnly(addressPrincipal(policy.Unauthenticated))})
	}
	filters = append(filters, b.prepareHeaders(scope, policy)...)
	if policy.APIKey != nil {
		add(apiKeyFilter, apiKeyAuth(policy.APIKey))
	}
	if basic := policy.BasicAuth; basic != nil && basic.ByAgent {
		add(passwordHashFilter, b.findPasswordHash(scope, basic))
		ask := b.askAgent(proxypod.PasswordMetadata+scope, nil, "authorization")
		if policy.Unauthenticated != nil {
			ask.FilterEnabledMetadata = mustAuthenticate
		}
		add("password", ask)
	} else if basic != nil {
		add(basicAuthFilter, &basicv3.BasicAuth{Users: inline(string(basic.Users)), ForwardUsernameHeader: basic.UserHeader, Realm: basic.Realm})
	}
	if jwt := policy.JWT; jwt != nil {
		add("jwt", b.jwtAuthentication(scope, jwt))
		if len(jwt.Required) > 0 {
			add("claims", &rbacfilterv3.RBAC{Rules: allowOnly(claimsPrincipal(scope, jwt.Required))})
		}
	}
	if oidc := policy.OIDC; oidc != nil {
		add(oidcSettingsFilter, b.oidcSettings(scope, oidc))
		add("oidc", b.askAgent(proxypod.OIDCMetadata+scope, oidc.Grants, oidcHeaders...))
	}
	if external := policy.External; external != nil {
		if len(external.BackendHeaders) > 0 {
			// A client must not be able to set the headers that the authorization server may add.
			add("unforge", removeHeaders(external.BackendHeaders))
		}
		check := b.extension(scope+"."+externalFilter, b.externalAuth(external))
		if scope == routeScope && external.GRPC {
			filters = append(filters, b.keepFraming(check)...)
		} else {
			filters = append(filters, check)
		}
	}
	if headers := policy.RouterHeaders(); scope == routeScope && len(headers) > 0 {
		// The route's own header changes would come too late, because a mirror has copied the request by then.
		filters = append(filters, b.extension("router_headers", removeHeaders(headers)))
	}
	return filters
}

// prepareHeaders returns the filters that run before authentication. They decide nothing, so Restrict must not count them.
// Their names therefore end in the scope.
func (b *builder) prepareHeaders(scope string, policy *model.AccessPolicy) (filters []*corev3.TypedExtensionConfig) {
	if policy.JWT != nil || policy.BasicAuth != nil {
		filters = append(filters, b.luaFilter("auth_scheme_of_"+scope, authSchemeSource, nil))
	}
	if headers := policy.IdentityHeaders(); policy.Exempt != nil && len(headers) > 0 {
		// On an exempt path no other filter replaces them.
		filters = append(filters, b.extension(lookalikesPrefix+"exempt_"+scope, removeHeaders(headers)))
	}
	return append(filters, b.removeLookalikes(lookalikesPrefix+scope, policy.IdentityHeaders())...)
}

// credentialHeaders returns the headers that no backend may receive. The router removes them, and not the filter, because the
// filters of both scopes may need to read them.
func credentialHeaders(policy *model.AccessPolicy) []string {
	if policy == nil || policy.APIKey == nil {
		return nil
	}
	return []string{policy.APIKey.Header}
}

func apiKeyAuth(key *model.APIKey) *apikeyv3.ApiKeyAuth {
	auth := &apikeyv3.ApiKeyAuth{
		KeySources: []*apikeyv3.KeySource{{Header: key.Header}},
		Forwarding: &apikeyv3.Forwarding{Header: key.ClientHeader},
	}
	for _, client := range key.Clients {
		auth.Credentials = append(auth.Credentials, &apikeyv3.Credential{Client: client.Name, Key: string(client.Key)})
	}
	return auth
}

func removeHeaders(headers []string) *mutationv3.HeaderMutation {
	return &mutationv3.HeaderMutation{Mutations: &mutationv3.Mutations{RequestMutations: removals(headers)}}
}

// maxCallResponseBytes limits the response to a call that Envoy makes itself, such as to an authorization service. Envoy holds the
// whole response in memory, and the server may belong to a tenant.
const maxCallResponseBytes = 1 << 20

func (b *builder) grpcService(backend *model.Backend) *corev3.GrpcService {
	return &corev3.GrpcService{TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{
		EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{
			ClusterName:             b.cluster(backend),
			Authority:               serviceHost(backend),
			MaxReceiveMessageLength: wrapperspb.UInt32(maxCallResponseBytes),
		},
	}}
}

func exactNames(names []string) *matcherv3.ListStringMatcher {
	if len(names) == 0 {
		return nil
	}
	list := &matcherv3.ListStringMatcher{}
	for _, name := range names {
		list.Patterns = append(list.Patterns, stringMatcher(model.Text{Value: name}))
	}
	return list
}
