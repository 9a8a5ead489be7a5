//go:build envoy

package envoy_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/envoy"
)

// raw sends the text, and returns what comes back before Envoy closes the connection.
func (r *rig) raw(request string) string {
	conn := must(new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address(r.port)))
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	_, _ = io.WriteString(conn, request)
	response, _ := io.ReadAll(conn)
	return string(response)
}

// exchange sends the text on a new connection, and reads one response. Its status is 0 if there is none.
func (r *rig) exchange(request string) reply {
	return r.exchangeOver(must(new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address(r.port))), request)
}

func (r *rig) exchangeOver(conn net.Conn, request string) reply {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	_, _ = io.WriteString(conn, request)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(body)}
}

func TestEdgeDefaults(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.startOperator(r.routingTo("echo", backend(t), "1s"))
	r.startProxy()
	r.awaitResponse(r.port, "/", "200 /")

	request := func(path, headers string) string {
		return "GET " + path + " HTTP/1.1\r\nHost: a\r\nConnection: close\r\n" + headers + "\r\n"
	}
	for name, c := range map[string]struct{ request, status, part string }{
		"dot segments":       {request("/a/../admin", ""), "200", "\r\n\r\n/admin"},
		"encoded dots":       {request("/a/%2e%2e/admin", ""), "200", "\r\n\r\n/admin"},
		"double slashes":     {request("//admin", ""), "200", "\r\n\r\n/admin"},
		"an escaped slash":   {request("/a%2Fb", ""), "307", "location: /a/b"},
		"underscores":        {request("/", "X_User: root\r\n"), "400", ""},
		"too large a header": {request("/", "Big: "+strings.Repeat("x", 61<<10)+"\r\n"), "431", ""},
		"too many headers":   {request("/", strings.Repeat("Many: x\r\n", 101)), "431", ""},
		"endless headers":    {"GET / HTTP/1.1\r\nHost: a\r\n", "408", ""},
	} {
		if got := r.raw(c.request); !strings.HasPrefix(got, "HTTP/1.1 "+c.status) || !strings.Contains(got, c.part) {
			t.Errorf("%s: %q", name, got)
		}
	}
	r.stats("overload_envoy_overload_actions_stop_accepting_requests_active")
}

func TestAnIPv6OnlyPod(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.host = "::1"
	r.startOperator(r.messageSnapshot("six"))
	r.startProxy()
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
	r.awaitResponse(r.port, "/", "200 six")
}
