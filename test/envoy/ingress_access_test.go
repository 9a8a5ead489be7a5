//go:build envoy

package envoy_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/recorded"
)

const denyLoopback = "denylist-source-range: 127.0.0.0/8"

// protectedIngresses protects what protectedResource matches, and the host admin.test. Its last path makes all paths of the
// host regex.test regular expressions.
func (r *ingressRig) protectedIngresses() *objects.Cluster {
	c := ingresses.WithSettings("")
	ingresses.Add(c, "any", "", "", "/ a")
	ingresses.Add(c, "host", "admin.test", ingresses.Password, "/ a")
	for _, host := range []string{"a.test", "regex.test"} {
		ingresses.Add(c, "open-"+host, host, "", "/ a")
		ingresses.Add(c, "password-"+host, host, ingresses.Password, "/admin a", "/café a")
		ingresses.Add(c, "addresses-"+host, host, denyLoopback, "/a:b a", "=/x/key a")
		ingresses.Add(c, "closed-"+host, host, "enable-modsecurity: 'true'", "/blocked a")
	}
	subrequest := "auth-url: 'http://" + r.authorizer() + "/'"
	ingresses.Add(c, "subrequest", "a.test", subrequest, "/users a")
	ingresses.Add(c, "expression", "regex.test", subrequest+", use-regex: 'true'", "/users/[^/]+/key$ a")
	return c
}

func TestNoSpellingAvoidsTheAccessRulesOfAnIngress(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	instance := model.Instance{Ports: r.serveIngresses(r.protectedIngresses()).Ports}
	seen := map[recorded.Text]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds*20 && !t.Failed(); seed++ {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		host := pick(g, "a.test", "a.test", "regex.test", "regex.test", g.respellHost("a.test"), g.respellHost("admin.test"))
		target := g.respell(pick(g, "/admin", "/admin/users", "/a:b", "/caf%C3%A9", "/caf%c3%a9/x", "/x/key", "/users/1/key", "/users/a%2Fb/key",
			"/blocked", "/shop", "/x/keys", "/users/1"))
		got := r.observe(host, recorded.Request{Send: "GET " + target + pick(g, "", "?a;b=%2f"), Headers: map[string]recorded.Text{"Auth-Status": "401"}})
		seen[got.Status]++

		if got.Backend != "" {
			gotPath, _, _ := strings.Cut(got.Path, "?")
			for name, resourceOf := range pathReaders {
				if resource := resourceOf(gotPath); protectedResource.MatchString(resource) || siteOf(string(got.Saw["host"])) == "admin.test" {
					t.Errorf("seed %d: %s%s is forwarded as %s. A server that %s reads %s", seed, host, target, got.Path, name, resource)
				}
			}
		}

		address, err := url.Parse("http://a.test" + target)
		if err != nil || address.RequestURI() != target {
			continue
		}
		answer := must(explain.Explain(instance, translate.Outline{}, explain.Request{URL: address, Header: http.Header{"Host": {host}}}))
		predicted := []recorded.Text{recorded.Text(fmt.Sprint(answer.Status))}
		if len(answer.Policies) > 0 {
			predicted = []recorded.Text{"401", "403"}
		} else if len(answer.Backends) > 0 {
			predicted = []recorded.Text{"200"}
		}
		if !slices.Contains(predicted, got.Status) {
			t.Errorf("seed %d: %s%s gives %s %q, and explain says %+v", seed, host, target, got.Status, got.Body, answer)
		}
	}
	t.Logf("requests by status: %v", seen)
	for _, status := range []recorded.Text{"200", "400", "401", "403", "503"} {
		if seen[status] == 0 {
			t.Errorf("no request got %s", status)
		}
	}
}

func TestClientCertificatesOfIngresses(t *testing.T) {
	t.Parallel()
	known := certs.New("known", certs.Options{})
	stranger := certs.New("stranger", certs.Options{})
	c := ingresses.WithSettings("")
	c.Add(secret("ca", "ca.crt", string(known.Certificate)))
	c.Add(secret("other", "ca.crt", string(stranger.Certificate)))
	ingresses.Add(c, "app", "app.test", "auth-tls-secret: ns/ca", "/ a")
	ingresses.Add(c, "other", "other.test", "auth-tls-secret: ns/other", "/ a")
	ingresses.Add(c, "optional", "optional.test", "auth-tls-secret: ns/ca, auth-tls-verify-client: optional", "/ a")
	ingresses.Add(c, "named", "named.test", "auth-tls-secret: ns/ca, auth-tls-match-cn: CN=somebody", "/ a")
	ingresses.Add(c, "page", "page.test", "auth-tls-secret: ns/ca, auth-tls-error-page: 'https://help.test/'", "/ a")
	r := newIngressRig(t)
	r.serveIngresses(c)

	const forged = "headers: {Ssl-Client-Verify: SUCCESS, Ssl-Client-Subject-Dn: CN=root}"
	r.check(`{send: GET /, https: true, `+forged+`, want: {status: 200, backend: a, path: /, cert: default,
  saw: {ssl-client-verify: SUCCESS, ssl-client-subject-dn: CN=known}}}`, known.TLS())
	r.check(`{send: GET /, https: true, want: {status: 400, cert: default}}`)
	r.check(`{send: GET /, https: true, want: {status: 400, cert: default}}`, stranger.TLS())
	r.check(`{send: GET /, https: true, sni: other.test, want: {status: 421, cert: default}}`, stranger.TLS())
	r.check(`{send: GET /, https: true, sni: unknown.test, want: {status: 421, cert: default}}`)
	r.check(`{send: GET /, https: true, host: optional.test, ` + forged + `, want: {status: 200, backend: a, path: /, cert: default,
  saw: {ssl-client-verify: NONE, ssl-client-subject-dn: null}}}`)
	r.check(`{send: GET /, https: true, host: named.test, want: {status: 403, cert: default}}`, known.TLS())
	r.check(`{send: GET /, https: true, host: page.test, want: {status: 302, location: "https://help.test/", cert: default}}`)
}

func TestAddressesLiftAuthenticationAndLimitsOfIngresses(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	c := ingresses.WithSettings("")
	for name, addresses := range map[string]string{"near": "127.0.0.0/8", "far": "10.0.0.0/8"} {
		either := "satisfy: any, whitelist-source-range: " + addresses
		ingresses.Add(c, "password-"+name, "app.test", either+", "+ingresses.Password, "/password/"+name+" a")
		ingresses.Add(c, "url-"+name, "app.test", either+", auth-url: 'http://"+r.authorizer()+"/'", "/url/"+name+" a")
		ingresses.Add(c, "limit-"+name, "app.test", "limit-rpm: '1', limit-burst-multiplier: '1', limit-whitelist: "+addresses, "/limit/"+name+" a")
	}
	detour := "satisfy: any, whitelist-source-range: 127.0.0.0/8, configuration-snippet: 'rewrite ^ /checked last;', "
	ingresses.Add(c, "detour", "app.test", detour+ingresses.Password, "/detour a")
	ingresses.Add(c, "checked", "app.test", "auth-url: 'http://"+r.authorizer()+"/'", "/checked a")
	r.serveIngresses(c)
	r.check(`{send: GET /detour, headers: {Auth-Status: 401}, want: {status: 401}}`)
	r.check(`{send: GET /password/near, want: {status: 200, backend: a, path: /password/near}}`)
	r.check(`{send: GET /password/far, want: {status: 401}}`)
	r.check(`{send: GET /password/far, user: "ann:password", want: {status: 200, backend: a, path: /password/far}}`)
	r.check(`{send: GET /url/near, headers: {Auth-Status: 401}, want: {status: 200, backend: a, path: /url/near}}`)
	r.check(`{send: GET /url/far, headers: {Auth-Status: 401}, want: {status: 401}}`)
	r.check(`{send: GET /limit/near, repeat: 6, want: {statuses: [200], backends: [a]}}`)
	r.check(`{send: GET /limit/far, repeat: 6, want: {statuses: [200, 503], backends: [a]}}`)
}

func TestARollbackClosesTheIngressesWhoseAccessRulesHaveChanged(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	resourcesWith := func(annotations string, more ...string) envoy.Resources {
		c := ingresses.WithSettings("")
		ingresses.Add(c, "open", "app.test", "", "/ a")
		ingresses.Add(c, "changing", "app.test", annotations, append(more, "/admin a")...)
		return r.snapshot(ingresses.Translate(c, ingressOptions).Ports).Resources()
	}
	r.serveIngresses(ingresses.WithSettings(""))
	lastGood := resourcesWith("")
	for _, annotations := range []string{
		denyLoopback, ingresses.Password, "auth-url: 'http://" + r.authorizer() + "/'", "configuration-snippet: 'return 403;'", "enable-modsecurity: 'true'",
		"configuration-snippet: 'deny all;'",
	} {
		restricted := must(envoy.Restrict(lastGood, resourcesWith(annotations, "/new a"), envoy.RestrictOptions{})).Resources
		if restricted == nil {
			t.Fatalf("{%s} changes nothing", annotations)
		}
		r.publish(must(xds.NewSnapshot(restricted)))
		for _, path := range []string{"/admin", "/admin;x", "/x/../admin", "/%61dmin", "/new"} {
			if got := r.observe("app.test", recorded.Request{Send: "GET " + path}); got.Backend != "" {
				t.Errorf("with {%s}, %s reaches the backend", annotations, path)
			}
		}
		r.check(`{send: GET /other, want: {status: 200, backend: a, path: /other}}`)
	}
}

func TestAQueryDoesNotAvoidAPathWithALookAhead(t *testing.T) {
	t.Parallel()
	c := ingresses.WithSettings("")
	ingresses.Add(c, "open", "app.test", "", "/ a")
	ingresses.Add(c, "admin", "app.test", ingresses.Password+", use-regex: 'true'", `/admin/(?!.*\.css$).* a`)
	r := newIngressRig(t)
	r.serveIngresses(c)
	r.check(`{send: "GET /admin/users?x=.css", want: {status: 401}}`)
	r.check(`{send: "GET /admin/a.css?v=1", want: {status: 200, backend: a, path: "/admin/a.css?v=1"}}`)
}

func TestTheAuthorizerSeesTheHeadersThatASnippetSets(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	c := ingresses.WithSettings("allow-snippet-annotations: 'true'")
	ingresses.Add(c, "app", "app.test", "auth-url: 'http://"+r.authorizer()+`/', auth-response-headers: X-User,
		configuration-snippet: 'more_set_input_headers "X-Role: admin"; more_clear_input_headers X-User;'`, "/ a")
	r.serveIngresses(c)
	r.check(`{send: GET /, headers: {X-Role: guest, X-User: forged, Auth-Headers: "X-User: ann"},
		want: {status: 200, backend: a, path: /, auth: {x-role: admin, x-user: null}, saw: {x-role: admin, x-user: ann}}}`)
}

func TestOnlyTrustedPeersMayUseTheProxyProtocol(t *testing.T) {
	t.Parallel()
	c := ingresses.WithSettings("use-proxy-protocol: 'true', proxy-real-ip-cidr: 127.0.0.8/29")
	ingresses.Add(c, "app", "app.test", "whitelist-source-range: 203.0.113.0/24", "/ a")
	r := newIngressRig(t)
	r.serveIngresses(c)
	for peer, served := range map[string]bool{"127.0.0.9": true, "127.0.0.1": false} {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(peer)}}
		connection := must(dialer.DialContext(t.Context(), "tcp", r.address(r.port)))
		_, _ = io.WriteString(connection, "PROXY TCP4 203.0.113.5 127.0.0.1 1 80\r\nGET / HTTP/1.1\r\nHost: app.test\r\nConnection: close\r\n\r\n")
		response, _ := io.ReadAll(connection)
		connection.Close()
		if strings.HasPrefix(string(response), "HTTP/1.1 200") != served {
			t.Errorf("%s gets %.40q", peer, response)
		}
	}
}

func TestAPatternInASnippetSeesWhatNginxWould(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	c := ingresses.WithSettings("")
	ingresses.Add(c, "host", "admin.test", `configuration-snippet: 'if ($host ~ "^admin\.test$") { return 403; }'`, "/ a")
	ingresses.Add(c, "capture", "www.app.test", `configuration-snippet: 'if ($host ~ "^www\.(.*)$") { return 301 https://$1/; }'`, "/ a")
	ingresses.Add(c, "path", "app.test", `configuration-snippet: 'if ($uri ~ "^/uploads/.*\.php$") { return 403; } if ($host ~ x) { return 403; }'`, "/ a")
	r.serveIngresses(c)
	for _, host := range []string{"admin.test", "ADMIN.test", "admin.test:80", "admin.test."} {
		r.check(`{send: GET /, host: "` + host + `", headers: {X-Gatehouse-Host: other}, want: {status: 403}}`)
	}
	r.check(`{send: GET /, host: "www.App.test:8080", want: {status: 301, location: "https://app.test/"}}`)
	r.check(`{send: GET /uploads/%FF.php, want: {status: 403}}`)
	r.check(`{send: GET /uploads/a.txt, want: {status: 200, backend: a, path: /uploads/a.txt, saw: {x-gatehouse-host: null}}}`)
}

func TestALongCookieWithoutAValueStallsNoWorker(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	c := ingresses.WithSettings("")
	ingresses.Add(c, "app", "app.test", `affinity: cookie, configuration-snippet: 'return 200 "$cookie_b $arg_b";'`, "/ a")
	r.serveIngresses(c)
	long := strings.Repeat("a", 25_000)
	before := figures.CPUSeconds(t, r.envoyPID)
	got := r.observe("app.test", recorded.Request{Send: "GET /?" + long + "&b=2", Headers: map[string]recorded.Text{"Cookie": recorded.Text(long + "; b=1")}})
	if spent := figures.CPUSeconds(t, r.envoyPID) - before; got.Body != "1 2" || spent > 0.3 {
		t.Errorf("got %s %q after %.1f s of CPU time", got.Status, got.Body, spent)
	}
}

func TestARollbackClosesWhatAHostNowDenies(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	resourcesWith := func(annotations string) envoy.Resources {
		c := ingresses.WithSettings("")
		ingresses.Add(c, "app", "app.test", annotations, "/ a")
		ingresses.Add(c, "other", "other.test", "", "/ a")
		return r.snapshot(ingresses.Translate(c, ingressOptions).Ports).Resources()
	}
	r.serveIngresses(ingresses.WithSettings(""))
	for _, annotations := range []string{"server-snippet: 'deny all;'", "server-snippet: 'location /admin { deny all; }'", "auth-tls-secret: ns/missing"} {
		restricted := must(envoy.Restrict(resourcesWith(""), resourcesWith(annotations), envoy.RestrictOptions{})).Resources
		if restricted == nil {
			t.Errorf("{%s} changes nothing", annotations)
			continue
		}
		r.publish(must(xds.NewSnapshot(restricted)))
		for _, path := range []string{"/admin", "/x/../admin", "/%61dmin"} {
			if got := r.observe("app.test", recorded.Request{Send: "GET " + path}); got.Backend != "" {
				t.Errorf("with {%s}, %s reaches the backend", annotations, path)
			}
		}
		r.check(`{send: GET /admin, host: other.test, want: {status: 200, backend: a, path: /admin}}`)
	}
}
