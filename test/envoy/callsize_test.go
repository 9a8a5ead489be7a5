//go:build envoy

package envoy_test

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"github.com/go-jose/go-jose/v4"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"

	"gatehouse.dev/gatehouse/test/figures"
)

// These sizes are on either side of the limit on a response to a call that the proxy makes itself.
const (
	acceptedCallBytes = 1<<20 - 1<<10
	refusedCallBytes  = 1<<20 + 1<<10
	hugeCallBytes     = 30 << 20
)

func sizeHeader(size int) string { return "X-Size: " + strconv.Itoa(size) }

// paddedAuthServer allows every request, with a response of the size that the request asks for.
type paddedAuthServer struct {
	authv3.UnimplementedAuthorizationServer
	padding string
}

func (s paddedAuthServer) Check(_ context.Context, request *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	size, err := strconv.Atoi(request.GetAttributes().GetRequest().GetHttp().GetHeaders()["x-size"])
	return &authv3.CheckResponse{Status: &status.Status{Message: s.padding[:size]}}, err
}

func TestATenantsServersCannotFillTheProxysMemory(t *testing.T) {
	padding := strings.Repeat(" ", hugeCallBytes)
	key := newKey()
	httpListener, httpService, httpRef := listen(t, "by-http")
	serveOn(t, httpListener, func(w http.ResponseWriter, r *http.Request) {
		size := hugeCallBytes
		if asked := r.Header.Get("X-Size") + r.URL.Query().Get("size"); asked != "" {
			size = must(strconv.Atoi(asked))
		}
		_, _ = io.WriteString(w, keySet(key))
		_, _ = io.WriteString(w, padding[:size])
	})
	grpcListener, grpcService, grpcRef := listen(t, "by-grpc")
	grpcServer := grpc.NewServer()
	authv3.RegisterAuthorizationServer(grpcServer, paddedAuthServer{padding: padding})
	go func() { _ = grpcServer.Serve(grpcListener) }()
	t.Cleanup(grpcServer.Stop)

	jwt := func(size int) string {
		return `jwt: {issuer: idp, jwks: {url: "http://idp/?size=` + strconv.Itoa(size) + `", backendRef: ` + httpRef + `}}`
	}
	var objects string
	for name, sections := range map[string]string{
		"http":       `externalAuth: {protocol: HTTP, backendRef: ` + httpRef + `, requestHeaders: [X-Size], timeout: 4s}`,
		"grpc":       `externalAuth: {protocol: GRPC, backendRef: ` + grpcRef + `, timeout: 4s}`,
		"keys":       jwt(acceptedCallBytes),
		"large-keys": jwt(refusedCallBytes),
		"page":       `directResponse: {status: 503, contentType: text/plain, body: original}, errorPages: [{statuses: [503], path: /, backendRef: ` + httpRef + `}]`,
	} {
		objects += "\n---\n{kind: HTTPRoute, metadata: {name: " + name + "}, spec: {parentRefs: [{name: gw}]," +
			" rules: [{matches: [{path: {value: /" + name + "}}], backendRefs: [$BACKEND]}]}}" +
			policy(name, "{kind: HTTPRoute, name: "+name+"}", sections)
	}
	r, _ := withPolicies(t, objects, httpService, grpcService)

	for _, path := range []string{"/http", "/grpc"} {
		r.want(200, path, sizeHeader(acceptedCallBytes))
		r.want(503, path, sizeHeader(refusedCallBytes))
	}
	token := bearer(jose.ES256, key, `"iss": "idp"`)
	r.want(200, "/keys", token)
	r.want(401, "/large-keys", token)

	before := figures.MiB(t, r.envoyPID, "VmHWM")
	var requests sync.WaitGroup
	for range 3 {
		requests.Go(func() { r.want(503, "/http", sizeHeader(hugeCallBytes)) })
		requests.Go(func() { r.want(503, "/grpc", sizeHeader(hugeCallBytes)) })
		requests.Go(func() {
			if got := r.want(503, "/page"); got.body != "original" {
				t.Errorf("the client gets %.50q", got.body)
			}
		})
	}
	requests.Wait()
	if grown := figures.MiB(t, r.envoyPID, "VmHWM") - before; grown > 25 {
		t.Errorf("nine responses of 30 MiB raised Envoy's peak memory by %.0f MiB", grown)
	}
	r.want(200, "/other")
}
