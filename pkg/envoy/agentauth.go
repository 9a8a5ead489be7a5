package envoy

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authzv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_authz/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	metadatav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/set_metadata/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file builds the filters through which the agent authenticates requests. See proxypod.PasswordMetadata.
// Without an answer a request gets 503, so a pod whose agent is down or too old fails closed.

const (
	authCluster = "gatehouse-auth"
	// authTimeout covers a sign-in, in which the agent may ask a provider three times.
	authTimeout = 20 * time.Second
	// maxAuthCalls is far above what the agent lets one namespace keep waiting.
	maxAuthCalls = 8192
)

// oidcHeaders are those from which the agent tells sessions, browsers and API clients apart.
var oidcHeaders = []string{"accept", "authorization", "cookie", "sec-fetch-mode", "upgrade", "x-forwarded-proto", "x-requested-with"}

// findPasswordHash gives the script one string, because Envoy copies a script's context for each request.
func (b *builder) findPasswordHash(scope string, basic *model.BasicAuth) *luav3.Lua {
	var users strings.Builder
	for line := range strings.Lines(string(basic.Users)) {
		user, hash, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		// A user's name need not be UTF-8.
		users.WriteString("\n" + base64.StdEncoding.EncodeToString([]byte(user)) + ":" + hash)
	}
	settings, err := json.Marshal(proxypod.Password{Namespace: basic.Namespace, Realm: basic.Realm, UserHeader: basic.UserHeader})
	b.err = errors.Join(b.err, err)
	return luaConfig(passwordHashSource, luaContext{
		"namespace":             structpb.NewStringValue(proxypod.PasswordMetadata + scope),
		proxypod.SettingsField:  structpb.NewStringValue(string(settings)),
		proxypod.SensitiveField: structpb.NewStringValue(users.String()),
	})
}

func (b *builder) oidcSettings(scope string, oidc *model.OIDC) *metadatav3.Config {
	settings, err := json.Marshal(oidc.Settings)
	b.err = errors.Join(b.err, err)
	return &metadatav3.Config{Metadata: []*metadatav3.Metadata{{
		MetadataNamespace: proxypod.OIDCMetadata + scope,
		Value: &structpb.Struct{Fields: map[string]*structpb.Value{
			proxypod.SettingsField:  structpb.NewStringValue(string(settings)),
			proxypod.SensitiveField: structpb.NewStringValue(string(oidc.ClientSecret)),
		}},
	}}}
}

// askAgent returns the filter that sends the agent one namespace of the dynamic metadata, and the headers.
func (b *builder) askAgent(namespace string, grants []model.Grant, headers ...string) *authzv3.ExtAuthz {
	return &authzv3.ExtAuthz{
		StatPrefix:                "agent",
		TransportApiVersion:       corev3.ApiVersion_V3,
		StatusOnError:             &typev3.HttpStatus{Code: typev3.StatusCode_ServiceUnavailable},
		EmitClientSpan:            wrapperspb.Bool(false),
		EncodeRawHeaders:          true,
		AllowedHeaders:            exactNames(headers),
		MetadataContextNamespaces: []string{namespace},
		Services: &authzv3.ExtAuthz_GrpcService{GrpcService: &corev3.GrpcService{
			TargetSpecifier: &corev3.GrpcService_EnvoyGrpc_{EnvoyGrpc: &corev3.GrpcService_EnvoyGrpc{ClusterName: b.authCluster(grants)}},
			Timeout:         durationpb.New(authTimeout),
			InitialMetadata: []*corev3.HeaderValue{clientAddressMetadata},
		}},
	}
}

// authCluster adds an Envoy cluster for the agent's socket if necessary, and returns its name.
// A policy that needs grants gets one of its own, which Withdraw can remove.
func (b *builder) authCluster(grants []model.Grant) string {
	name := authCluster
	if len(grants) > 0 {
		name += fmt.Sprintf("-%.6x", sha256.Sum256(fmt.Append(nil, grants)))
	}
	if b.markAdded(name) {
		cluster := staticCluster(name, pipe(path.Join(proxypod.SocketDir, proxypod.AuthSocket)))
		cluster.TypedExtensionProtocolOptions = b.protocolOptions(explicitHTTP2(&corev3.Http2ProtocolOptions{}))
		cluster.Metadata = grantsMetadata(grants)
		cluster.CircuitBreakers = &clusterv3.CircuitBreakers{Thresholds: []*clusterv3.CircuitBreakers_Thresholds{{
			MaxRequests:        wrapperspb.UInt32(maxAuthCalls),
			MaxPendingRequests: wrapperspb.UInt32(maxAuthCalls),
		}}}
		b.add(name, cluster)
	}
	return name
}
