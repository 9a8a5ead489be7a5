//go:build envoy

package envoy_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"github.com/go-jose/go-jose/v4"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// routerInstructions ask Envoy's router for new statistics, and for more retries than a rule may have.
var routerInstructions = []*corev3.HeaderValue{
	{Key: "x-envoy-upstream-alt-stat-name", Value: "chosen_by_tenant"},
	{Key: "x-envoy-max-retries", Value: "150"},
}

type instructingAuthServer struct {
	authv3.UnimplementedAuthorizationServer
}

func (instructingAuthServer) Check(context.Context, *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	ok := &authv3.OkHttpResponse{}
	for _, header := range routerInstructions {
		ok.Headers = append(ok.Headers, &corev3.HeaderValueOption{Header: header})
	}
	return &authv3.CheckResponse{Status: &status.Status{}, HttpResponse: &authv3.CheckResponse_OkResponse{OkResponse: ok}}, nil
}

func TestATenantCannotAskTheRouterForStatisticsOrUnlimitedRetries(t *testing.T) {
	httpListener, httpService, httpRef := listen(t, "by-http")
	serveOn(t, httpListener, func(w http.ResponseWriter, _ *http.Request) {
		for _, header := range routerInstructions {
			w.Header().Set(header.GetKey(), header.GetValue())
		}
	})
	grpcListener, grpcService, grpcRef := listen(t, "by-grpc")
	grpcServer := grpc.NewServer()
	authv3.RegisterAuthorizationServer(grpcServer, instructingAuthServer{})
	go func() { _ = grpcServer.Serve(grpcListener) }()
	t.Cleanup(grpcServer.Stop)

	route := func(name, filters string) string {
		return fmt.Sprintf("\n---\n{kind: HTTPRoute, metadata: {name: %[1]s}, spec: {parentRefs: [{name: gw}], rules: [{matches: [{path: {value: /%[1]s}}],"+
			" retry: {attempts: 1, codes: [503], backoff: 1ms}, filters: [%s], backendRefs: [$BACKEND]}]}}", name, filters)
	}
	setRetries := func(count string) string {
		return `{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Envoy-Max-Retries, value: "` + count + `"}]}}`
	}
	authorizer := func(name, fields string) string {
		return policy(name, "{kind: HTTPRoute, name: "+name+"}", "externalAuth: {timeout: 4s, "+fields+"}")
	}
	var attempts atomic.Int32
	failing := func(w http.ResponseWriter, _ *http.Request) {
		attempts.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(failing, plainGateway+policyRoutes+
			route("http", "")+authorizer("http", "protocol: HTTP, backendRef: "+httpRef+", backendHeaders: [X-Envoy-Max-Retries, X-Envoy-Upstream-Alt-Stat-Name]")+
			route("grpc", `{type: RequestMirror, requestMirror: {backendRef: `+httpRef+`}}`)+
			authorizer("grpc", "protocol: GRPC, backendRef: "+grpcRef)+
			route("few", setRetries("3"))+authorizer("few", "protocol: GRPC, backendRef: "+grpcRef)+
			route("many", setRetries("150")))
		c.Add(httpService)
		c.Add(grpcService)
		return c
	})

	r.want(http.StatusInternalServerError, "/many")
	for path, want := range map[string]int32{"/http": 2, "/grpc": 2, "/few": 4} {
		attempts.Store(0)
		r.want(http.StatusServiceUnavailable, path)
		if got := attempts.Load(); got != want {
			t.Errorf("%s reached the backend %d times, want %d", path, got, want)
		}
	}
	wait.For(t, func() error {
		completed := r.stats(`envoy_cluster_upstream_rq_completed{envoy_cluster_name="ns/by-http_`)[0]
		return wait.That(strings.HasSuffix(completed, " 2"), "the check and the mirrored request have not both ended: %s", completed)
	})
	if strings.Contains(r.get(r.probePort, envoy.MetricsPath), "chosen_by_tenant") {
		t.Error("an authorization service has added statistics")
	}
}

func TestATenantCannotAskForStatisticsOfChecksOrMirroredRequests(t *testing.T) {
	const header = "X-Envoy-Upstream-Alt-Stat-Name"
	const setName = `{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: ` + header + `, value: chosen_by_filter}]}}`
	listener, service, ref := listen(t, "called")
	serveOn(t, listener, echoHeaders)
	mirror := `{type: RequestMirror, requestMirror: {backendRef: ` + ref + `}}`
	key := newKey()
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echoHeaders, plainGateway+policyRoutes+`
---
{kind: HTTPRoute, metadata: {name: mirrored}, spec: {parentRefs: [{name: gw}], rules: [{matches: [{path: {value: /mirrored}}],
  filters: [`+setName+`, `+mirror+`], backendRefs: [$BACKEND]},
  {matches: [{path: {value: /per-backend}}], filters: [`+mirror+`], backendRefs: [`+strings.TrimSuffix(ref, "}")+`, filters: [`+setName+`]}]}]}}`+
			policy("p", onShop, `jwt: {issuer: idp, jwks: {inline: '`+keySet(key)+`'}, claimHeaders: [{claim: sub, header: `+header+`}]},
				externalAuth: {protocol: HTTP, timeout: 4s, backendRef: `+ref+`, requestHeaders: [`+header+`]}`))
		c.Add(service)
		return c
	})

	r.want(http.StatusOK, "/a", bearer(jose.ES256, key, `"iss": "idp", "sub": "chosen_by_token"`))
	r.wantBackendHeader(r.want(http.StatusOK, "/mirrored"), header, "chosen_by_filter")
	r.wantBackendHeader(r.want(http.StatusOK, "/per-backend"), header, "chosen_by_filter")
	wait.For(t, func() error {
		completed := r.stats(`envoy_cluster_upstream_rq_completed{envoy_cluster_name="ns/called_`)[0]
		return wait.That(strings.HasSuffix(completed, " 4"), "the check and the mirrored requests have not all ended: %s", completed)
	})
	metrics := r.get(r.probePort, envoy.MetricsPath)
	for _, name := range []string{"chosen_by_token", "chosen_by_filter"} {
		if strings.Contains(metrics, name) {
			t.Errorf("there are statistics named %s", name)
		}
	}
}
