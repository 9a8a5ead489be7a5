//go:build envoy

package envoy_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/objects"
)

// In policyRoutes, the route "shop" has the rule "a" with two paths and the rule "b". The route "other" matches everything else.
const policyRoutes = `kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - {name: a, matches: [{path: {value: /a}}, {path: {value: /also-a}}], backendRefs: [$BACKEND]}
    - {name: b, matches: [{path: {value: /b}}], backendRefs: [$BACKEND]}
---
{kind: HTTPRoute, metadata: {name: other}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [$BACKEND]}]}}`

const (
	onGateway = `{kind: Gateway, name: gw}`
	onShop    = `{kind: HTTPRoute, name: shop}`
	onRuleA   = `{kind: HTTPRoute, name: shop, sectionName: a}`
)

// policy returns a TrafficPolicy to append to YAML documents. No API server fills in defaults, so sections must include them.
func policy(name, target, sections string) string {
	return fmt.Sprintf("\n---\n{kind: TrafficPolicy, metadata: {name: %s}, spec: {targetRefs: [%s], %s}}", name, target, sections)
}

func secret(name string, entries ...string) *corev1.Secret {
	s := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{}}
	for i := 0; i < len(entries); i += 2 {
		s.Data[entries[i]] = []byte(entries[i+1])
	}
	return s
}

// echoHeaders responds with the request's headers and the size of its body.
func echoHeaders(w http.ResponseWriter, r *http.Request) {
	size, _ := io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/plain")
	_ = r.Header.Write(w)
	_, _ = fmt.Fprintf(w, "Size: %d\r\n", size)
}

func withPolicies(t *testing.T, policies string, more ...metav1.Object) (*rig, *objects.Cluster) {
	return startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echoHeaders, plainGateway+policyRoutes+policies)
		for _, object := range more {
			c.Add(object)
		}
		return c
	})
}

// listen returns a loopback listener, a Service that points to it, and a backendRef to that Service.
func listen(t *testing.T, name string) (net.Listener, *corev1.Service, string) {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	service := serviceAt(name, listener)
	return listener, service, fmt.Sprintf("{name: %s, port: %d}", name, service.Spec.Ports[0].Port)
}

func serveOn(t *testing.T, listener net.Listener, handler http.HandlerFunc) *httptest.Server {
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return server
}

// A reply is a response with its body read.
type reply struct {
	status int
	header http.Header
	body   string
}

// send sends a GET, or a POST if there is a body. Headers have the form "Name: value".
func (r *rig) send(path string, body io.Reader, headers ...string) reply {
	request := must(http.NewRequestWithContext(r.t.Context(), map[bool]string{true: "GET", false: "POST"}[body == nil], "http://"+r.address(r.port)+path, body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (r *rig) want(status int, path string, headers ...string) reply {
	r.t.Helper()
	got := r.send(path, nil, headers...)
	if got.status != status {
		r.t.Errorf("%s with %.80q gives %d %.200q, want %d", path, headers, got.status, got.body, status)
	}
	return got
}

// wantBackendHeader checks that the backend received exactly this value for the header. An empty value means no such header.
func (r *rig) wantBackendHeader(got reply, name, value string) {
	r.t.Helper()
	if count := strings.Count(got.body, name+":"); count != min(len(value), 1) || value != "" && !strings.Contains(got.body, name+": "+value+"\r\n") {
		r.t.Errorf("want %s: %q, and the backend got\n%s", name, value, got.body)
	}
}
