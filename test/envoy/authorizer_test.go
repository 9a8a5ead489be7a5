//go:build envoy

package envoy_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
	corev1 "k8s.io/api/core/v1"
)

// A scriptedAuthServer has a CheckResponse in JSON for each path.
type scriptedAuthServer struct {
	authv3.UnimplementedAuthorizationServer
	answers map[string]string
}

func (s scriptedAuthServer) Check(_ context.Context, request *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	response := &authv3.CheckResponse{}
	return response, protojson.Unmarshal([]byte(s.answers[request.GetAttributes().GetRequest().GetHttp().GetPath()]), response)
}

// scriptedAuthorizer returns a Service that gives the answers, and a policy that makes the route "shop" ask it.
func scriptedAuthorizer(t *testing.T, answers map[string]string) (*corev1.Service, string) {
	listener, service, ref := listen(t, "authorizer")
	server := grpc.NewServer()
	authv3.RegisterAuthorizationServer(server, scriptedAuthServer{answers: answers})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return service, policy("authorizer", onShop, "externalAuth: {protocol: GRPC, timeout: 4s, backendRef: "+ref+"}")
}

func TestAnAuthorizerCannotForgeTheCountOfARateLimit(t *testing.T) {
	// The padding would make the question too large for the agent, so that no real result replaced the forged one.
	service, authorizer := scriptedAuthorizer(t, map[string]string{
		"/a": fmt.Sprintf(`{"status": {}, "dynamicMetadata": {"gatehouse.count": {"counted": "true"}, "padding": %q}}`, strings.Repeat("x", 70_000)),
	})
	r, _ := withPolicies(t, authorizer+policy("limit", onGateway, "rateLimits: [{requests: 1, per: Hour}]"), service)
	r.want(http.StatusOK, "/a")
	r.want(http.StatusTooManyRequests, "/a")
}
