//go:build envoy

package envoy_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/test/ingresses"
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
