//go:build envoy

package envoy_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
)

// sendAndReuse returns the response to a request, and fails the test unless the next request on the connection gets its own.
// A load balancer in front of the proxy sends the requests of all tenants on the same connections.
func (r *rig) sendAndReuse(method, path, body string) (got reply) {
	r.t.Helper()
	connection := must(new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address(r.port)))
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(3 * time.Second))
	reader := bufio.NewReader(connection)
	exchange := func(method, path, body string) (reply, error) {
		request := must(http.NewRequestWithContext(r.t.Context(), method, "http://app.test"+path, strings.NewReader(body)))
		_ = request.Write(connection)
		response, err := http.ReadResponse(reader, request)
		if err != nil {
			return reply{}, err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		return reply{response.StatusCode, response.Header, string(text)}, err
	}
	got, err := exchange(method, path, body)
	if err != nil {
		r.t.Errorf("%s %s: %v", method, path, err)
	} else if next, err := exchange(http.MethodGet, "/next", ""); err != nil || next.status != http.StatusOK {
		r.t.Errorf("the request after %s %s gets %d: %v", method, path, next.status, err)
	}
	return got
}

func TestAnAuthorizerCannotChangeWhereAMessageEnds(t *testing.T) {
	set := func(field, name, value string) string {
		return fmt.Sprintf(`{"status": {}, "okResponse": {%q: [{"header": {"key": %q, "value": %q}, "appendAction": "OVERWRITE_IF_EXISTS_OR_ADD"}]}}`, field, name, value)
	}
	deny := func(status int, body string) string {
		return fmt.Sprintf(`{"status": {"code": 7}, "deniedResponse": {"status": {"code": %d}, "body": %q}}`, status, body)
	}
	cases := []struct {
		method, body, answer string
		status               int
		part                 string
	}{
		{method: "POST", body: "12345", answer: set("headers", "content-length", "2"), status: 200, part: "Size: 5"},
		{method: "GET", answer: set("headers", "content-length", "2"), status: 200, part: "Size: 0"},
		{method: "POST", body: "12345", answer: set("headers", "transfer-encoding", "chunked"), status: 200, part: "Size: 5"},
		{method: "GET", answer: set("headers", ":method", "HEAD"), status: 200, part: "Size: 0"},
		{method: "HEAD", answer: set("headers", ":method", "GET"), status: 200},
		{method: "GET", answer: set("headers", "x-user", "ann"), status: 200, part: "X-User: ann"},
		{method: "GET", answer: set("responseHeadersToAdd", "content-length", "2"), status: 200, part: "Size: 0"},
		{method: "GET", answer: set("responseHeadersToAdd", ":status", "204"), status: 200, part: "Size: 0"},
		{method: "GET", answer: deny(100, "no"), status: 403, part: "no"},
		{method: "GET", answer: deny(204, "no"), status: 403, part: "no"},
		{method: "GET", answer: deny(304, "no"), status: 403, part: "no"},
		{method: "GET", answer: deny(1000, "no"), status: 403, part: "no"},
		{method: "GET", answer: deny(204, ""), status: 204},
		{method: "GET", answer: deny(401, "no"), status: 401, part: "no"},
	}
	answers := map[string]string{}
	for i, c := range cases {
		answers[fmt.Sprint("/a/", i)] = c.answer
	}
	service, authorizer := scriptedAuthorizer(t, answers)
	r, _ := withPolicies(t, authorizer, service)
	for i, c := range cases {
		if got := r.sendAndReuse(c.method, fmt.Sprint("/a/", i), c.body); got.status != c.status || !strings.Contains(got.body, c.part) {
			t.Errorf("%s with %s gives %d %q, want %d and %q", c.method, c.answer, got.status, got.body, c.status, c.part)
		}
	}
}

func TestAnIngressSendsNoBodyWithStatus304(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	c := ingresses.WithSettings("")
	ingresses.Add(c, "open", "app.test", "", "/ a")
	ingresses.Add(c, "redirect", "app.test", "permanent-redirect: 'https://a.test/', permanent-redirect-code: '304'", "/redirect a")
	ingresses.Add(c, "snippet", "app.test", `configuration-snippet: 'return 304 "text";'`, "/snippet a")
	r.serveIngresses(c)
	for _, path := range []string{"/redirect", "/snippet"} {
		if got := r.sendAndReuse(http.MethodGet, path, ""); got.status != http.StatusNotModified {
			t.Errorf("%s gives %d", path, got.status)
		}
	}
}

func TestAnAuthorizerLeavesOrdinaryTrafficAlone(t *testing.T) {
	const allow = `{"status": {}}`
	service, authorizer := scriptedAuthorizer(t, map[string]string{"/a": allow, "/a/missing": allow, "/a/stream": allow, "/b": allow})
	long := strings.Repeat("text ", 300)
	backend := func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/plain")
		switch r.URL.Path {
		case "/a/missing":
			w.WriteHeader(http.StatusNotFound)
		case "/a/stream":
			_ = http.NewResponseController(w).Flush()
		}
		_, _ = fmt.Fprintln(w, r.Method, r.ContentLength, r.TransferEncoding, size, long)
	}
	routes := strings.ReplaceAll(policyRoutes, "{name: a, ", "{name: a, filters: [{type: CORS, cors: {allowOrigins: ['https://a.test'], allowMethods: [PUT]}}], ")
	policies := policy("all", onShop, "maxRequestBytes: 1000, compression: {encodings: [gzip]}, errorPages: [{statuses: [404], body: gone}]") +
		policy("limit", "{kind: HTTPRoute, name: shop, sectionName: b}", "rateLimits: [{requests: 1, per: Hour, by: Header, header: x-client}]")
	cases := []struct {
		method, path, header string
		size, status         int
		streamed             bool
	}{
		{method: "GET", path: "/a", status: 200},
		{method: "HEAD", path: "/a", status: 200},
		{method: "GET", path: "/a/stream", status: 200},
		{method: "POST", path: "/a", status: 200},
		{method: "POST", path: "/a", size: 500, status: 200},
		{method: "POST", path: "/a", size: 500, streamed: true, status: 200},
		{method: "POST", path: "/a", size: 500, header: "Expect: 100-continue", status: 200},
		{method: "POST", path: "/a", size: 2000, status: 413},
		{method: "POST", path: "/a", size: 2000, streamed: true, status: 413},
		{method: "GET", path: "/a", header: "Accept-Encoding: gzip", status: 200},
		{method: "GET", path: "/a/missing", status: 404},
		{method: "HEAD", path: "/a/missing", status: 404},
		{method: "GET", path: "/a", header: "Origin: https://a.test", status: 200},
		{method: "OPTIONS", path: "/a", header: "Origin: https://a.test", status: 200},
		{method: "GET", path: "/b", status: 200},
		{method: "GET", path: "/b", status: 429},
	}
	r, cluster := startServing(t, func(r *rig) *objects.Cluster { return r.cluster(backend, plainGateway+routes+policies) })
	clients := 0
	observe := func() (seen []string) {
		for _, sender := range []*http.Client{client, h2cClient(t, nil)} {
			clients++
			for _, c := range cases {
				var body io.Reader = strings.NewReader(strings.Repeat("x", c.size))
				if c.streamed {
					body = io.MultiReader(body)
				}
				request := must(http.NewRequestWithContext(t.Context(), c.method, "http://"+r.address(r.port)+c.path, body))
				request.Header.Set("Accept-Encoding", "identity")
				request.Header.Set("Access-Control-Request-Method", "PUT")
				request.Header.Set("X-Client", fmt.Sprint(clients))
				if name, value, found := strings.Cut(c.header, ": "); found {
					request.Header.Set(name, value)
				}
				response, err := sender.Do(request)
				if err != nil {
					t.Fatal(err)
				}
				text := must(io.ReadAll(response.Body))
				response.Body.Close()
				if response.StatusCode != c.status {
					t.Errorf("%+v over %s gives %d", c, response.Proto, response.StatusCode)
				}
				maps.DeleteFunc(response.Header, func(name string, _ []string) bool {
					return name == "Date" || name == "Retry-After" || strings.HasPrefix(name, "X-")
				})
				seen = append(seen, fmt.Sprintf("%+v over %s: %v %v %q", c, response.Proto, response.Header, response.TransferEncoding, text))
			}
		}
		return seen
	}
	want := observe()
	cluster.Add(service)
	cluster.Add(objects.Parse(strings.TrimPrefix(authorizer, "\n---\n")).Objects[0])
	r.publish(snapshotOf(cluster))
	// The service has no answer for this path.
	r.want(http.StatusServiceUnavailable, "/a/unknown")
	for i, got := range observe() {
		if got != want[i] {
			t.Errorf("got\n%.400s\nwant\n%.400s", got, want[i])
		}
	}
}

func TestAnAuthorizerCannotTurnAnUploadIntoAnUpgrade(t *testing.T) {
	service, authorizer := scriptedAuthorizer(t, map[string]string{"/a": `{"status": {}, "okResponse": {"headers": [
		{"header": {"key": "connection", "value": "upgrade"}}, {"header": {"key": "upgrade", "value": "websocket"}}]}}`, "/b": `{"status": {}}`})
	backend := func(w http.ResponseWriter, r *http.Request) {
		size, err := io.Copy(io.Discard, r.Body)
		w.Header().Set("X-Seen", fmt.Sprintf("%q %d %v", r.Header.Get("Upgrade"), size, err))
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(backend, plainGateway+policyRoutes+authorizer)
		c.Add(service)
		return c
	})
	if got := r.send("/a", io.MultiReader(strings.NewReader("no chunk\r\n"))); got.header.Get("X-Seen") != `"" 10 <nil>` {
		t.Errorf("an upload gives %+v", got)
	}
	if got := r.send("/b", nil, "Connection: upgrade", "Upgrade: websocket"); got.header.Get("X-Seen") != `"websocket" 0 <nil>` {
		t.Errorf("a client's own upgrade gives %+v", got)
	}
}
