package envoy

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

// An httpServer is a server with virtual hosts, and the port that it is on.
type httpServer struct {
	port model.Port
	*model.Server
	// exemption is set only while the copies of routes for exempt paths are built.
	exemption *exemption
}

// hostOfHTTP10 is the Host header that an HTTP/1.0 request gets if it has none.
const hostOfHTTP10 = "default.invalid"

var (
	escapedSlashActions = [...]hcmv3.HttpConnectionManager_PathWithEscapedSlashesAction{
		model.RedirectEscapedSlashes: hcmv3.HttpConnectionManager_UNESCAPE_AND_REDIRECT,
		model.KeepEscapedSlashes:     hcmv3.HttpConnectionManager_KEEP_UNCHANGED,
		model.RejectEscapedSlashes:   hcmv3.HttpConnectionManager_REJECT_REQUEST,
	}
	underscoreActions = [...]corev3.HttpProtocolOptions_HeadersWithUnderscoresAction{
		model.RejectUnderscores: corev3.HttpProtocolOptions_REJECT_REQUEST,
		model.DropUnderscores:   corev3.HttpProtocolOptions_DROP_HEADER,
		model.AllowUnderscores:  corev3.HttpProtocolOptions_ALLOW,
	}
)

// edgeConnectionManager returns an HTTP connection manager with settings for untrusted clients.
func (b *builder) edgeConnectionManager(listener, routes string, on httpServer) *hcmv3.HttpConnectionManager {
	manager := &hcmv3.HttpConnectionManager{
		StatPrefix:     proxypod.TrafficStatPrefix + listener,
		RouteSpecifier: &hcmv3.HttpConnectionManager_Rds{Rds: &hcmv3.Rds{RouteConfigName: routes, ConfigSource: fromADS()}},
		HttpFilters:    b.httpFilters(routes),
		Tracing:        b.tracing(on.port.Tracing),
		AccessLog:      append(b.accessLog(on.AccessLog, requests), b.responseCounter()),

		EarlyHeaderMutationExtensions: b.earlyMutations(on),
		// Routing, policies and backends must all see the same host and path.
		StripTrailingHostDot: true,
		NormalizePath:        wrapperspb.Bool(true),

		RequestHeadersTimeout: durationpb.New(10 * time.Second),
		StreamIdleTimeout:     durationpb.New(5 * time.Minute),
		MaxRequestHeadersKb:   wrapperspb.UInt32(60),
		CommonHttpProtocolOptions: &corev3.HttpProtocolOptions{
			// This exceeds the idle timeout of cloud load balancers, so that the load balancer closes the connection first.
			IdleTimeout:     durationpb.New(time.Hour),
			MaxHeadersCount: wrapperspb.UInt32(100),
		},
		Http2ProtocolOptions: downstreamHTTP2(),
	}
	b.findClientAddress(manager, on.port)
	applyHTTPSettings(manager, on.HTTP)
	b.forwardClientCertificate(manager, on.TLS)
	if on.Nginx != nil || slices.ContainsFunc(on.Hosts, changesServerHeader) {
		manager.ServerHeaderTransformation = hcmv3.HttpConnectionManager_PASS_THROUGH
	}
	return manager
}

// applyHTTPSettings sets what the server's settings decide.
func applyHTTPSettings(manager *hcmv3.HttpConnectionManager, settings model.HTTPSettings) {
	manager.MergeSlashes = !settings.KeepRepeatedSlashes
	manager.PathWithEscapedSlashesAction = escapedSlashActions[settings.EscapedSlashes]
	manager.CommonHttpProtocolOptions.HeadersWithUnderscoresAction = underscoreActions[settings.Underscores]

	upgrades := append([]string{"websocket"}, settings.Upgrades...)
	for _, protocol := range upgrades {
		manager.UpgradeConfigs = append(manager.UpgradeConfigs, &hcmv3.HttpConnectionManager_UpgradeConfig{UpgradeType: protocol})
	}
	manager.HttpProtocolOptions = &corev3.Http1ProtocolOptions{
		AcceptHttp_10:         true,
		DefaultHostForHttp_10: hostOfHTTP10,
		// Envoy would refuse the whole request for an offer that it does not take up.
		IgnoreHttp_11Upgrade: []*matcherv3.StringMatcher{stringMatcher(model.Text{Kind: model.Regex, Value: "(?is)" + anythingBut(upgrades)})},
	}
}

// anythingBut returns a regular expression that matches every string except the words. RE2 has no negation.
func anythingBut(words []string) string {
	rests := map[byte][]string{}
	for _, word := range words {
		if word != "" {
			rests[word[0]] = append(rests[word[0]], word[1:])
		}
	}
	if len(rests) == 0 {
		return ".+"
	}
	var firsts, branches string
	for _, first := range slices.Sorted(maps.Keys(rests)) {
		firsts += fmt.Sprintf(`\x%02x`, first)
		branches += "|" + regexp.QuoteMeta(string(first)) + anythingBut(rests[first])
	}
	if !slices.Contains(words, "") {
		branches += "|"
	}
	return "(?:[^" + firsts + "].*" + branches + ")"
}
