package envoy

import (
	"crypto/sha256"
	"fmt"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	jwtv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/jwt_authn/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// jwtFilter is the metadata namespace in which the JWT filter stores a token's claims.
const jwtFilter = "envoy.filters.http.jwt_authn"

func (b *builder) jwtAuthentication(scope string, jwt *model.JWT) *jwtv3.JwtAuthentication {
	provider := &jwtv3.JwtProvider{
		Issuer:    jwt.Issuer,
		Audiences: jwt.Audiences,
		// Envoy's default also accepts a token in the query, but URLs end up in logs.
		FromHeaders:                []*jwtv3.JwtHeader{{Name: "authorization", ValuePrefix: "Bearer "}},
		Forward:                    true,
		PayloadInMetadata:          scope,
		NormalizePayloadInMetadata: &jwtv3.JwtProvider_NormalizePayload{SpaceDelimitedClaims: []string{"scope"}},
	}
	for _, claim := range jwt.Headers {
		header := &jwtv3.JwtClaimToHeader{HeaderName: claim.Header}
		for _, key := range claim.Path {
			header.ClaimPath = append(header.ClaimPath, &jwtv3.JwtClaimToHeader_PathSegment{Key: key})
		}
		provider.ClaimToHeaders = append(provider.ClaimToHeaders, header)
	}
	if keys := jwt.Keys; keys.Inline != "" {
		provider.JwksSourceSpecifier = &jwtv3.JwtProvider_LocalJwks{LocalJwks: inline(keys.Inline)}
	} else {
		// The keys are fetched at the first request. Prefetching would let one slow server delay the update of every route.
		provider.JwksSourceSpecifier = &jwtv3.JwtProvider_RemoteJwks{RemoteJwks: &jwtv3.RemoteJwks{
			HttpUri: &corev3.HttpUri{
				Uri:              keys.URL,
				Timeout:          durationpb.New(5 * time.Second),
				HttpUpstreamType: &corev3.HttpUri_Cluster{Cluster: b.jwksCluster(keys)},
			},
			CacheDuration: durationpb.New(5 * time.Minute),
		}}
	}
	return &jwtv3.JwtAuthentication{
		Providers: map[string]*jwtv3.JwtProvider{scope: provider},
		Rules: []*jwtv3.RequirementRule{{
			Match: &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_Prefix{}}, // Envoy admits a request that matches no rule.
			RequirementType: &jwtv3.RequirementRule_Requires{
				Requires: &jwtv3.JwtRequirement{RequiresType: &jwtv3.JwtRequirement_ProviderName{ProviderName: scope}},
			},
		}},
	}
}

func (b *builder) jwksCluster(keys model.KeySet) string {
	if keys.Backend != nil {
		return b.cluster(keys.Backend)
	}
	name := fmt.Sprintf("jwks-%.8x", sha256.Sum256(fmt.Append(nil, keys.TLS.ServerName, " ", keys.Port, " ", keys.TLS.CA)))
	if b.markAdded(name) {
		b.add(name, &clusterv3.Cluster{
			Name:                 name,
			ClusterDiscoveryType: &clusterv3.Cluster_Type{Type: clusterv3.Cluster_LOGICAL_DNS},
			DnsLookupFamily:      clusterv3.Cluster_ALL,
			LoadAssignment:       loadAssignment(name, socketAddress(keys.TLS.ServerName, keys.Port)),
			TransportSocket:      b.upstreamTLS(keys.TLS),
			// A host name that does not resolve must not delay the update.
			WaitForWarmOnInit: wrapperspb.Bool(false),
		})
	}
	return name
}
