//go:build envoy

package envoy_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/textproto"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

// serveVerbatim responds with the host and the target of each request as they arrived. Go's server would refuse some of them.
func serveVerbatim(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			requests := textproto.NewReader(bufio.NewReader(conn))
			for {
				line, lineErr := requests.ReadLine()
				header, err := requests.ReadMIMEHeader()
				if lineErr != nil || err != nil {
					return
				}
				body := header.Get("Host") + " " + strings.Fields(line)[1]
				_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
			}
		}()
	}
}

// getVerbatim returns the status and the body.
func (r *rig) getVerbatim(host, target string) (status, body string) {
	got := r.exchange("GET " + target + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n")
	return fmt.Sprint(got.status), got.body
}

func (r *rig) wantVerbatim(status, host, target string) {
	r.t.Helper()
	if got, body := r.getVerbatim(host, target); got != status {
		r.t.Errorf("%s%s gives %s %q, want %s", host, target, got, body, status)
	}
}

const passwordRequired = "basicAuth: {secretRef: {name: admins}}"

// In protectedRoutes, all routes lead to one backend, and the route "open" matches everything.
var protectedRoutes = `{kind: HTTPRoute, metadata: {name: open}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [$BACKEND]}]}}
---
kind: HTTPRoute
metadata: {name: admin}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [$BACKEND]
      matches:
        - path: {value: /admin}
        - path: {value: "/a:b"}
        - path: {value: /caf%c3%a9}
        - path: {type: Exact, value: /x/key}
        - path: {type: RegularExpression, value: "/users/[^/]+/key"}
---
{kind: HTTPRoute, metadata: {name: blocked}, spec: {parentRefs: [{name: gw}], rules: [{matches: [{path: {value: /blocked}}]}]}}
---
{kind: HTTPRoute, metadata: {name: host}, spec: {parentRefs: [{name: gw}], hostnames: [admin.test], rules: [{backendRefs: [$BACKEND]}]}}` +
	policy("admin", "{kind: HTTPRoute, name: admin}, {kind: HTTPRoute, name: host}", passwordRequired)

var protectedResource = regexp.MustCompile(`^/(admin|a:b|café|blocked)(/|$)|^/x/key$|^/users/[^/]+/key$`)

func (r *rig) protectedCluster(backend net.Listener, more string) *objects.Cluster {
	c := r.clusterAt(backend, plainGateway+protectedRoutes+more)
	c.Add(secret("admins", "auth", "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="))
	return c
}

func withProtectedRoutes(t *testing.T, more string) (*rig, *objects.Cluster) {
	backend, _, _ := listen(t, "backend")
	go serveVerbatim(backend)
	return startServing(t, func(r *rig) *objects.Cluster { return r.protectedCluster(backend, more) })
}

func TestSpellingsOfAProtectedPathOrHost(t *testing.T) {
	r, _ := withProtectedRoutes(t, httpRoute("literal", "/admin;public", "")+httpRoute("parent", "/u/a%40b", "")+
		httpRoute("child", "/u/a@b/secret", "")+policy("child", "{kind: HTTPRoute, name: child}", passwordRequired)+httpRoute("login", "/login", "")+limitsOn("login", oneForAll))
	for _, c := range []struct{ status, host, target string }{
		{"401", "a.test", "/admin/users"},
		{"400", "a.test", "/admin;x/users"},
		{"400", "a.test", "/admin%3Bx/users"},
		{"400", "a.test", "/;/admin"},
		{"400", "a.test", "/x/%2e%2e;y/admin"},
		{"401", "a.test", "/x/..;y/admin"},
		{"400", "a.test", "/a%3Ab"},
		{"401", "a.test", "/caf%C3%A9"},
		{"400", "a.test", "/caf%C3%a9"},
		{"400", "a.test", "/users/1/key;x"},
		{"400", "a.test", "/blocked;x"},
		{"400", "a.test", "/login;x"},
		{"400", "a.test", "/u/a%40b/secret"},
		{"200", "a.test", "/u/a%40b/public"},
		{"401", "a.test", "/admin/users;jsessionid=1"},
		{"200", "a.test", "/admin;public/users;x"},
		{"401", "admin.test.", "/"},
		{"401", "ADMIN.test.:80", "/"},
		{"400", "admin.test..", "/"},
		{"400", "admin.test:80:80", "/"},
	} {
		r.wantVerbatim(c.status, c.host, c.target)
	}
	for _, target := range []string{"/cars;colour=red/models;year=2020?a=%2f;b", "/shop;jsessionid=1", "/%c3%a9%40[1]", "/100%"} {
		if status, got := r.getVerbatim("a.test.", target); status != "200" || got != "a.test "+target {
			t.Errorf("%s gives %s, and reaches the backend as %q", target, status, got)
		}
	}
	r.want(200, "/admin/users;jsessionid=1", "Authorization: Basic YW5uOnBhc3N3b3Jk")
	if strings.Contains(r.log.String(), "[lua]") {
		t.Errorf("a script failed:\n%s", r.log)
	}
}

func lenientDecode(text string) string {
	return regexp.MustCompile(`%[0-9a-fA-F]{2}`).ReplaceAllStringFunc(text, func(escape string) string { return must(url.PathUnescape(escape)) })
}

// clean resolves dot segments and repeated slashes, and keeps a trailing slash.
func clean(text string) string {
	if strings.HasSuffix(text, "/") {
		return strings.TrimSuffix(path.Clean(text), "/") + "/"
	}
	return path.Clean(text)
}

func withoutParameters(text string) string {
	segments := strings.Split(text, "/")
	for i := range segments {
		segments[i], _, _ = strings.Cut(segments[i], ";")
	}
	return strings.Join(segments, "/")
}

// pathReaders model how common servers find the resource of a path. They share no code with what they test.
var pathReaders = map[string]func(string) string{
	"decodes":                        func(p string) string { return clean(lenientDecode(p)) },
	"decodes, with \\ as /":          func(p string) string { return clean(strings.ReplaceAll(lenientDecode(p), `\`, "/")) },
	"drops parameters, then decodes": func(p string) string { return clean(lenientDecode(withoutParameters(p))) },
	"decodes, then drops parameters": func(p string) string { return clean(withoutParameters(lenientDecode(p))) },
	"ends the path at a semicolon":   func(p string) string { return lenientDecode(strings.Split(p, ";")[0]) },
	"decodes each segment": func(p string) string {
		return lenientDecode(regexp.MustCompile(`(?i)%2f`).ReplaceAllString(withoutParameters(p), "%252F"))
	},
}

// respell applies a few random edits of the kinds that some server undoes.
func (g generator) respell(text string) string {
	for range g.IntN(4) {
		i := 1 + g.IntN(len(text)-1)
		end := i + strings.IndexByte(text[i:]+"/", '/')
		switch g.IntN(5) {
		case 0:
			text = text[:i] + fmt.Sprintf(pick(g, "%%%02x", "%%%02X"), text[i]) + text[i+1:]
		case 1, 2:
			text = text[:end] + pick(g, ";", ";x", ";a=1;b=2", "%3b", "%3Bx", ";%2f", ";x/y") + text[end:]
		case 3:
			start := strings.LastIndexByte(text[:i], '/')
			detour := pick(g, "/", "/.", "/;", "/;x", "/.;", "/%2e", "/%2E;x", "/y/..", "/y/..;", "/y/..;x", "/y/%2e%2e;", "/y/.%2e%3b", "/y;/..", "/y%2f..", "/y%5c..", `/y\..`)
			text = text[:start] + detour + text[start:]
		case 4:
			text = pick(g, strings.ToLower(text), strings.Replace(text, "%c3", "%C3", 1), strings.Replace(text, "%A9", "%a9", 1))
		}
	}
	return text
}

func (g generator) respellHost(host string) string {
	return mostly(g, []string{""}, "x@", ".") + pick(g, host, strings.ToUpper(host), host, strings.Replace(host, ".", mostly(g, []string{"."}, "%2e", ".."), 1)) +
		pick(g, "", "", ".", mostly(g, []string{""}, "..", ",a")) + pick(g, "", ":80", mostly(g, []string{""}, ":", ":x", ":80:80", ":80.", ":99999999999"))
}

// siteOf returns the host name that a lenient server would find in the header.
func siteOf(host string) string {
	host = host[strings.LastIndexByte(host, '@')+1:]
	name := strings.FieldsFunc(lenientDecode(host), func(c rune) bool { return c == ':' || c == ',' })[0]
	return strings.ToLower(strings.Trim(name, "."))
}

func TestNoSpellingAvoidsAPolicy(t *testing.T) {
	r, c := withProtectedRoutes(t, "")
	checkRandomSpellings(t, r, c)
}

// checkRandomSpellings sends requests without credentials. Whatever reaches the backend must be open in every server's reading.
func checkRandomSpellings(t *testing.T, r *rig, c *objects.Cluster) {
	result := c.Translate(time.Now())
	outline := result.Outline()
	seen := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds*20 && !t.Failed(); seed++ {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		host := pick(g, "a.test", "a.test", "a.test", g.respellHost("a.test"), g.respellHost("admin.test"))
		target := g.respell(pick(g, "/admin", "/admin/users", "/a:b", "/caf%C3%A9", "/caf%c3%a9/x", "/x/key", "/users/1/key", "/users/a%2Fb/key",
			"/blocked", "/shop", "/x/keys", "/users/1"))
		status, body := r.getVerbatim(host, target+pick(g, "", "?a;b=%2f"))
		seen[status]++

		if status == "200" {
			gotHost, gotTarget, _ := strings.Cut(body, " ")
			gotPath, _, _ := strings.Cut(gotTarget, "?")
			for name, resourceOf := range pathReaders {
				if resource := resourceOf(gotPath); protectedResource.MatchString(resource) || siteOf(gotHost) == "admin.test" {
					t.Errorf("seed %d: %s%s is forwarded as %q. A server that %s reads %s", seed, host, target, body, name, resource)
				}
			}
		}

		// A URL cannot hold a backslash or a malformed escape.
		address, err := url.Parse(fmt.Sprintf("http://a.test:%d%s", r.port, target))
		if err != nil || address.RequestURI() != target {
			continue
		}
		answer := must(explain.Explain(model.Instance{Ports: result.Ports}, outline, explain.Request{URL: address, Header: http.Header{"Host": {host}}}))
		predicted := fmt.Sprint(answer.Status)
		if len(answer.Backends) > 0 {
			predicted = "200"
		}
		if slices.ContainsFunc(answer.Policies, func(p explain.Policy) bool { return p.Section == "basicAuth" }) {
			predicted = "401"
		}
		if predicted != status {
			t.Errorf("seed %d: %s%s gives %s %q, and explain says %+v", seed, host, target, status, body, answer)
		}
	}
	t.Logf("requests by status: %v", seen)
	for _, status := range []string{"200", "400", "401", "500"} {
		if seen[status] == 0 {
			t.Errorf("no request got %s", status)
		}
	}
}

func TestAnotherHostsPolicyRefusesNoPath(t *testing.T) {
	backend, _, _ := listen(t, "backend")
	go serveVerbatim(backend)
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.clusterAt(backend, plainGateway+policyRoutes+`
---
{kind: HTTPRoute, metadata: {name: host}, spec: {parentRefs: [{name: gw}], hostnames: [admin.test], rules: [{matches: [{path: {value: /admin}}]}]}}`)
	})
	r.wantVerbatim("200", "a.test", "/x/%2e%2e;y/admin")
	r.wantVerbatim("400", "admin.test", "/x/%2e%2e;y/admin")
}

func TestARollbackProtectsEverySpellingOfAClosedRoute(t *testing.T) {
	backend, _, _ := listen(t, "backend")
	go serveVerbatim(backend)
	r, c := startServing(t, func(r *rig) *objects.Cluster { return r.clusterAt(backend, plainGateway+policyRoutes) })
	r.wantVerbatim("200", "a.test", "/a;x")
	deny := "addressRules: {deny: [127.0.0.0/8]}"
	desired := r.clusterAt(backend, plainGateway+policyRoutes+httpRoute("new", "/new", "")+policy("deny", onRuleA+", {kind: HTTPRoute, name: new}", deny))
	r.publish(must(xds.NewSnapshot(must(envoy.Restrict(resourcesOf(c), resourcesOf(desired), envoy.RestrictOptions{})).Resources)))
	for target, status := range map[string]string{"/a": "500", "/a;x": "400", "/new": "500", "/new;x": "400", "/b;x": "200"} {
		r.wantVerbatim(status, "a.test", target)
	}
}

func TestSpellingsOfAProtectedServerName(t *testing.T) {
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echoHeaders, `{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: tls, port: $PORT, protocol: TLS, tls: {certificateRefs: [{name: cert}]}}]}}
---
{kind: TLSRoute, metadata: {name: open}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [$BACKEND]}]}}
---
{kind: TLSRoute, metadata: {name: admin}, spec: {parentRefs: [{name: gw}], hostnames: [admin.test, "*.admin.test"], rules: [{backendRefs: [$BACKEND]}]}}`+
			policy("deny", "{kind: TLSRoute, name: admin}", "addressRules: {deny: [127.0.0.0/8]}"))
		c.Add(certs.New("any", certs.Options{}).Secret("ns", "cert"))
		return c
	})
	for name, want := range map[string]bool{"other.test": true, "other.test.": true, "admin.test": false, "ADMIN.test": false, "admin.test.": false, "a.admin.test.": false} {
		if got := r.answersClientHello(name); got != want {
			t.Errorf("the server name %s: answered is %v, want %v", name, got, want)
		}
	}
}

// renamingConn replaces a server name in the ClientHello, because Go's client would remove a trailing dot.
type renamingConn struct {
	net.Conn
	from, to string
	answered bool
}

func (c *renamingConn) Write(p []byte) (int, error) {
	return c.Conn.Write([]byte(strings.Replace(string(p), c.from, c.to, 1)))
}

func (c *renamingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.answered = c.answered || n > 0
	return n, err
}

// answersClientHello reports whether a request is served. For a name that had to be replaced, the handshake can only begin.
func (r *rig) answersClientHello(serverName string) bool {
	plain := must(new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address(r.port)))
	defer plain.Close()
	_ = plain.SetDeadline(time.Now().Add(30 * time.Second))
	standIn := regexp.MustCompile(`\.$`).ReplaceAllString(serverName, "x")
	renaming := &renamingConn{Conn: plain, from: standIn, to: serverName}
	conn := tls.Client(renaming, &tls.Config{ServerName: standIn, InsecureSkipVerify: true})
	_, _ = conn.Write([]byte("GET / HTTP/1.1\r\nHost: a\r\n\r\n"))
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return strings.Contains(line, "200") || standIn != serverName && renaming.answered
}

func TestOnlyATrustedHopDescribesTheClient(t *testing.T) {
	forged := []string{"X-Real-Ip", "X-Forwarded-Host", "X-Forwarded-Port", "X-Forwarded-Prefix", "Forwarded", "True-Client-Ip", "Cf-Connecting-Ip"}
	headers := []string{"X-Forwarded-For: 203.0.113.9", "X-Forwarded-Proto: https", "X-Original-Url: /admin", "X-Rewrite-Url: /admin"}
	for _, name := range forged {
		headers = append(headers, name+": 1")
	}
	t.Run("a direct client", func(t *testing.T) {
		r, _ := withPolicies(t, "")
		got := r.want(200, "/", headers...)
		for _, name := range append([]string{"X-Original-Url", "X-Rewrite-Url"}, forged...) {
			r.wantBackendHeader(got, name, "")
		}
		if strings.Contains(got.body, "203.0.113.9") || !strings.Contains(got.body, "X-Forwarded-For: ") {
			t.Errorf("X-Forwarded-For must have only the entry that Envoy adds:\n%s", got.body)
		}
		r.wantBackendHeader(got, "X-Forwarded-Proto", "http")
	})
	t.Run("a trusted hop", func(t *testing.T) {
		r, _ := withPolicies(t, policy("hops", onGateway, "clientAddress: {trustedHops: 1}"))
		got := r.want(200, "/", headers...)
		for _, name := range forged {
			r.wantBackendHeader(got, name, "1")
		}
		if !strings.Contains(got.body, "X-Forwarded-For: 203.0.113.9,") {
			t.Errorf("X-Forwarded-For has lost the hop's entry:\n%s", got.body)
		}
		r.wantBackendHeader(got, "X-Forwarded-Proto", "https")
		r.wantBackendHeader(got, "X-Original-Url", "")
	})
}
