//go:build envoy

package envoy_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestSlashesCanBeKept(t *testing.T) {
	for settings, want := range map[string][2]string{
		"{}":                       {"307 ", "200 a /a/b"},
		"{escapedSlashes: Reject}": {"400 ", "200 a /a/b"},
		"{escapedSlashes: Keep, mergeSlashes: false}": {"200 a /a%2Fb", "200 a /a//b"},
	} {
		t.Run(settings, func(t *testing.T) {
			r, c := withProtectedRoutes(t, policy("http", onGateway, "http: "+settings))
			for i, target := range []string{"/a%2Fb", "/a//b"} {
				if status, body := r.getVerbatim("a", target); !strings.HasPrefix(status+" "+body, want[i]) {
					t.Errorf("%s gives %s %s, want %s", target, status, body, want[i])
				}
			}
			if settings != "{}" {
				checkRandomSpellings(t, r, c)
			}
		})
	}
}

func TestHeadersWithUnderscores(t *testing.T) {
	for action, want := range map[string]string{"Drop": "", "Allow": "1"} {
		t.Run(action, func(t *testing.T) {
			r, _ := withPolicies(t, policy("http", onGateway, "http: {underscoreHeaders: "+action+"}, headers: {request: {remove: [X-Internal]}}")+
				policy("basic", onRuleA, "basicAuth: {secretRef: {name: admins}, userHeader: X-Auth-User}"),
				secret("admins", "auth", "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="))
			forged := []string{"X_auth_user", "X-Auth_user", "X_real_ip", "X_forwarded_for", "X-Forwarded_host", "X_original-Url", "X.Auth.User", "X.Real.Ip", "X_internal"}
			headers := []string{"Authorization: Basic YW5uOnBhc3N3b3Jk", "Trace_id: 1"}
			for _, name := range forged {
				headers = append(headers, name+": root")
			}
			got := r.want(200, "/a", headers...)
			r.wantBackendHeader(got, "Trace_id", want)
			r.wantBackendHeader(got, "X-Auth-User", "ann")
			if strings.Contains(got.body, "root") {
				t.Errorf("the backend got a header that CGI would take for a trusted one:\n%s", got.body)
			}
		})
	}
}

// enumOf returns the values that the CRD allows for a type in policy_listeners.go.
func enumOf(typeName string) []string {
	source := must(os.ReadFile("../../pkg/apis/gatehouse/v1alpha1/policy_listeners.go"))
	return strings.Split(string(regexp.MustCompile(`Enum=(\S+)\ntype ` + typeName + ` `).FindSubmatch(source)[1]), ";")
}

// httpsGateway has a listener NAME.test for each name, and a route for all of them.
func (r *rig) httpsGateway(gatewayTLS, policies string, names ...string) *objects.Cluster {
	var listeners []string
	for _, name := range names {
		listeners = append(listeners, fmt.Sprintf("{name: %[1]s, hostname: %[1]s.test, port: $PORT, protocol: HTTPS, tls: {certificateRefs: [{name: rsa}]}}", name))
	}
	c := r.cluster(echoHeaders, fmt.Sprintf("{kind: Gateway, metadata: {name: gw}, spec: {tls: {%s}, listeners: [%s]}}\n---\n",
		gatewayTLS, strings.Join(listeners, ", "))+policyRoutes+policies)
	c.Add(certs.New("rsa", certs.Options{Key: must(rsa.GenerateKey(rand.Reader, 2048))}).Secret("ns", "rsa"))
	return c
}

func onListener(name, sections string) string {
	return policy(name, "{kind: Gateway, name: gw, sectionName: "+name+"}", sections)
}

// handshake returns the version, the cipher suite and the ALPN protocol, or "failed".
func (r *rig) handshake(name string, config *tls.Config) string {
	config.ServerName = name + ".test"
	config.InsecureSkipVerify = true
	config.NextProtos = []string{"h2", "http/1.1"}
	conn, err := (&tls.Dialer{Config: config}).DialContext(r.t.Context(), "tcp", r.address(r.port))
	if err != nil {
		return "failed"
	}
	defer conn.Close()
	state := conn.(*tls.Conn).ConnectionState()
	return fmt.Sprint(tls.VersionName(state.Version), " ", tls.CipherSuiteName(state.CipherSuite), " ", state.NegotiatedProtocol)
}

func TestVersionsCiphersAndALPNOfAListener(t *testing.T) {
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.httpsGateway("", onListener("modern", "tls: {minVersion: '1.3', alpn: [http/1.1]}")+
			onListener("legacy", "tls: {minVersion: '1.0', maxVersion: '1.2'}")+
			onListener("cipher", "tls: {ciphers: [ECDHE-RSA-AES256-GCM-SHA384]}")+
			onListener("every", "tls: {ciphers: ["+strings.Join(enumOf("CipherSuite"), ", ")+"]}"),
			"plain", "modern", "legacy", "cipher", "every")
	})
	for _, c := range []struct {
		listener   string
		maxVersion uint16
		want       string
	}{
		{"plain", tls.VersionTLS13, `^TLS 1.3 .* h2$`},
		{"plain", tls.VersionTLS12, `^TLS 1.2 TLS_ECDHE_RSA_WITH_(AES_128_GCM|CHACHA20)`},
		{"plain", tls.VersionTLS11, `failed`},
		{"modern", tls.VersionTLS13, `^TLS 1.3 .* http/1.1$`},
		{"modern", tls.VersionTLS12, `failed`},
		{"legacy", tls.VersionTLS13, `^TLS 1.2 TLS_ECDHE_RSA_WITH_(AES_128_GCM|CHACHA20)`},
		{"legacy", tls.VersionTLS10, `^TLS 1.0`},
		{"cipher", tls.VersionTLS12, `AES_256_GCM_SHA384`},
	} {
		if got := r.handshake(c.listener, &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: c.maxVersion}); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s with at most %s gives %s", c.listener, tls.VersionName(c.maxVersion), got)
		}
	}
}

// getOverTLS returns the response as in "200 body", or the error.
func (r *rig) getOverTLS(config *tls.Config, headers http.Header) string {
	config.InsecureSkipVerify = true
	request := must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, "https://"+r.address(r.port), nil))
	request.Host = config.ServerName
	maps.Copy(request.Header, headers)
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
}

func TestOnlyAVerifiedClientCertificateIsForwarded(t *testing.T) {
	known := certs.New("known", certs.Options{}, "client.test")
	for _, mode := range []string{"AllowValidOnly", "AllowInsecureFallback"} {
		t.Run(mode, func(t *testing.T) {
			r, _ := startServing(t, func(r *rig) *objects.Cluster {
				c := r.httpsGateway(`frontend: {default: {validation: {mode: `+mode+`, caCertificateRefs: [{group: "", kind: Secret, name: ca}]}}}`,
					onListener("identity", "tls: {forwardClientCertificate: Identity}")+onListener("whole", "tls: {forwardClientCertificate: Certificate}"),
					"plain", "identity", "whole")
				c.Add(secret("ca", "ca.crt", string(known.Certificate)))
				return c
			})
			forwarded := func(listener string, pair certs.Pair, sessions tls.ClientSessionCache) string {
				config := &tls.Config{ServerName: listener + ".test", ClientSessionCache: sessions}
				config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return new(pair.TLS()), nil }
				got := r.getOverTLS(config, http.Header{"X-Forwarded-Client-Cert": {"forged"}})
				if strings.Contains(got, "forged") || !strings.HasPrefix(got, "200") {
					t.Errorf("%s gives %s", listener, got)
				}
				return regexp.MustCompile(`X-Forwarded-Client-Cert: .*`).FindString(got)
			}
			sessions := tls.NewLRUClientSessionCache(1)
			for range 2 {
				got := forwarded("identity", known, sessions)
				if !strings.Contains(got, `Subject="CN=known"`) || !strings.Contains(got, "DNS=client.test") || strings.Contains(got, "BEGIN") {
					t.Errorf("the identity is %q", got)
				}
			}
			if got := forwarded("whole", known, nil); !strings.Contains(got, "BEGIN%20CERTIFICATE") {
				t.Errorf("the certificate is %q", got)
			}
			if got := forwarded("plain", known, nil); got != "" {
				t.Errorf("a listener without the setting sends %q", got)
			}
			if mode == "AllowInsecureFallback" {
				if got := forwarded("identity", certs.New("known", certs.Options{}, "client.test"), nil); got != "" {
					t.Errorf("a certificate from another issuer is forwarded as %q", got)
				}
			}
		})
	}
}

func TestHeadersOfAGatewayAndOfAListener(t *testing.T) {
	const hsts = "Strict-Transport-Security"
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Server", "backend/1.0")
			echoHeaders(w, request)
		}, `
kind: Gateway
metadata: {name: gw}
spec:
  listeners: [{name: any, port: $PORT, protocol: HTTP}, {name: named, hostname: named.test, port: $PORT, protocol: HTTP}]
---
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - {matches: [{path: {value: /open}}], backendRefs: [$BACKEND]}
    - {name: a, matches: [{path: {value: /denied}}], backendRefs: [$BACKEND]}
    - {matches: [{path: {value: /redirect}}], filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}
    - {matches: [{path: {value: /own}}], backendRefs: [$BACKEND], filters: [{type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: `+hsts+`, value: own}]}}]}`+
			policy("deny", onRuleA, "addressRules: {deny: [127.0.0.0/8]}")+
			policy("all", onGateway, `headers: {response: {set: [{name: `+hsts+`, value: max-age=1}], remove: [Server]},
			  request: {set: [{name: X-Offer, value: '50%REQ(a)%'}], remove: [X-Internal]}}`)+
			onListener("named", "headers: {response: {add: [{name: X-Named, value: one}]}}"))
	})
	for path, want := range map[string]string{
		"/open": "max-age=1", "/denied": "max-age=1", "/redirect": "max-age=1", "/none": "max-age=1", "/own": "own",
	} {
		if got := r.exchange("GET " + path + " HTTP/1.1\r\nHost: a\r\n\r\n"); got.header.Get(hsts) != want || got.header["Server"] != nil {
			t.Errorf("%s gives %d %v", path, got.status, got.header)
		}
	}
	got := r.want(200, "/open", "X-Internal: 1")
	r.wantBackendHeader(got, "X-Internal", "")
	r.wantBackendHeader(got, "X-Offer", "50%REQ(a)%")

	got = r.want(200, "/open", "Host: named.test", "X-Internal: 1")
	r.wantBackendHeader(got, "X-Internal", "1")
	if got.header.Get(hsts) != "" || got.header.Get("X-Named") != "one" || !slices.Equal(got.header["Server"], []string{"envoy"}) {
		t.Errorf("the listener with its own policy gives %v", got.header)
	}
}

// logEntries waits for the entry of a request whose line contains last, and returns all entries.
func (r *rig) logEntries(last string) (entries []map[string]json.RawMessage) {
	r.t.Helper()
	wait.For(r.t, func() error {
		return wait.That(strings.Contains(r.log.String(), last), "the access log lacks %s", last)
	})
	for line := range strings.Lines(r.log.String()) {
		var entry map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

func TestAccessLogSettings(t *testing.T) {
	t.Run("fields", func(t *testing.T) {
		fields := slices.DeleteFunc(enumOf("AccessLogField"), func(name string) bool { return name == "user_agent" })
		r, _ := withPolicies(t, policy("log", onGateway,
			"accessLog: {fields: ["+strings.Join(fields, ", ")+"], requestHeaders: [X-Tenant], responseHeaders: [Content-Type]}"))
		r.want(200, "/a?q=1", `X-Tenant: "one"`)
		entry := r.logEntries("q=1")[0]
		want := slices.Sorted(slices.Values(append(fields, "request_x_tenant", "response_content_type")))
		if got := slices.Sorted(maps.Keys(entry)); !slices.Equal(got, want) || string(entry["request_x_tenant"]) != `"\"one\""` {
			t.Errorf("the entry is %s", must(json.Marshal(entry)))
		}
	})
	t.Run("filter", func(t *testing.T) {
		r, _ := startServing(t, func(r *rig) *objects.Cluster {
			return r.cluster(func(w http.ResponseWriter, request *http.Request) {
				if request.URL.Path == "/slow" {
					time.Sleep(2 * time.Second)
				} else if request.URL.Path != "/fine" {
					w.WriteHeader(http.StatusNotFound)
				}
			}, plainGateway+policyRoutes+policy("log", onGateway, "accessLog: {filter: {minStatus: 400, minDuration: 2s, excludePaths: [/healthz]}}"))
		})
		for _, path := range []string{"/fine", "/healthz?verbose", "/healthz/more", "/slow"} {
			r.send(path, nil)
		}
		var paths []string
		for _, entry := range r.logEntries("/slow") {
			paths = append(paths, string(entry["path"]))
		}
		if !slices.Equal(paths, []string{`"/healthz/more"`, `"/slow"`}) {
			t.Errorf("the log has %s", paths)
		}
	})
	t.Run("off", func(t *testing.T) {
		r, _ := startServing(t, func(r *rig) *objects.Cluster {
			return r.httpsGateway("", onListener("quiet", "accessLog: {disabled: true}"), "quiet", "loud")
		})
		r.getOverTLS(&tls.Config{ServerName: "quiet.test"}, nil)
		r.getOverTLS(&tls.Config{ServerName: "loud.test"}, nil)
		if entries := r.logEntries("loud.test"); len(entries) != 1 {
			t.Errorf("the log has %d entries", len(entries))
		}
	})
	t.Run("connections", func(t *testing.T) {
		r, _ := startServing(t, func(r *rig) *objects.Cluster {
			return r.cluster(echo, tcpGateway+policy("log", onGateway, "accessLog: {fields: [backend, path], filter: {minStatus: 500, minDuration: 1ms}}"))
		})
		r.raw("GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
		conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", r.address(r.port)))
		time.Sleep(50 * time.Millisecond) // The connection must last longer than minDuration.
		conn.Close()
		if got := slices.Sorted(maps.Keys(r.logEntries("ns/backend")[0])); !slices.Equal(got, []string{"backend", "time"}) {
			t.Errorf("the entry has the fields %s", got)
		}
	})
}

// getFrom sends a request from another loopback address.
func (r *rig) getFrom(source string, headers ...string) reply {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}
	return r.exchangeOver(must(dialer.DialContext(r.t.Context(), "tcp", r.address(r.port))),
		"GET /a HTTP/1.1\r\nHost: a\r\n"+strings.Join(append(headers, ""), "\r\n")+"\r\n")
}

func TestTrustedRanges(t *testing.T) {
	const balancer, direct = "127.0.9.1", "127.0.8.1"
	deny := policy("deny", onRuleA, "addressRules: {deny: [198.51.100.0/24]}")
	type request struct {
		source, forwardedFor string
		want                 int
	}
	run := func(name, settings string, requests ...request) {
		t.Run(name, func(t *testing.T) {
			r, _ := withPolicies(t, deny+policy("ranges", onGateway, "clientAddress: "+settings))
			for _, c := range requests {
				if got := r.getFrom(c.source, "X-Forwarded-For: "+c.forwardedFor); got.status != c.want {
					t.Errorf("%+v gives %d", c, got.status)
				}
			}
			forged := []string{"X-Real-Ip: 1", "X-Forwarded-Proto: https", "X-Envoy-External-Address: forged", "X-Request-Id: forged"}
			for source, trusted := range map[string]bool{balancer: true, direct: name == "all"} {
				got := r.getFrom(source, forged...)
				if got.status != 200 || strings.Contains(got.body, "forged") ||
					strings.Contains(got.body, "X-Real-Ip") != trusted || strings.Contains(got.body, "Proto: https") != trusted {
					t.Errorf("from %s, the backend gets (%d)\n%s", source, got.status, got.body)
				}
			}
		})
	}
	run("alone", "{trustedRanges: [127.0.9.0/24, 127.0.9.7/24, 10.0.0.0/8, '::/0']}",
		request{balancer, "198.51.100.7", 403},
		request{balancer, "198.51.100.7, 10.0.0.1, 10.0.0.2", 403},
		request{balancer, "198.51.100.7:50123", 403},
		request{balancer, "203.0.113.9:50123, 10.0.0.1", 200},
		request{balancer, "203.0.113.9, 198.51.100.7", 403},
		request{balancer, "junk, 198.51.100.7, 203.0.113.9", 200},
		request{balancer, "10.0.0.1", 200},
		request{balancer, "198.51.100.7:1, 10.0.0.1, 10.0.0.2", 403},
		request{balancer, "unknown", 403},
		request{balancer, strings.Repeat("1.1.1.1, ", 19) + "198.51.100.7", 403},
		request{balancer, strings.Repeat("1.1.1.1, ", 20) + "198.51.100.7", 403},
		request{balancer, strings.Repeat("1.1.1.1, ", 500) + "198.51.100.7", 403},
		request{balancer, "1.1.1.1," + strings.Repeat(" ", 5000) + "1.1.1.1, 198.51.100.7", 403},
		request{direct, "198.51.100.7", 200},
		request{direct, "unknown", 200},
	)
	run("with hops", "{trustedRanges: [127.0.9.0/24], trustedHops: 2}",
		request{balancer, "198.51.100.7, 203.0.113.9", 403},
		request{balancer, "203.0.113.9, 198.51.100.7", 200},
		request{direct, "198.51.100.7, 203.0.113.9", 200},
	)
	run("all", "{trustedRanges: [0.0.0.0/0], trustedHops: 1}", request{direct, "198.51.100.7", 403})
}

func TestARollbackClosesBothChainsOfAListenerWithTrustedRanges(t *testing.T) {
	ranges := policy("ranges", onGateway, "clientAddress: {trustedRanges: [127.0.0.0/8]}")
	r, c := startServing(t, func(r *rig) *objects.Cluster { return r.httpsGateway("", ranges, "kept", "deleted") })
	if restriction := must(envoy.Restrict(resourcesOf(c), resourcesOf(c), envoy.RestrictOptions{})); restriction.Resources != nil {
		t.Error("an unchanged configuration is restricted")
	}
	desired := resourcesOf(r.httpsGateway("", ranges, "kept"))
	r.publish(must(xds.NewSnapshot(must(envoy.Restrict(resourcesOf(c), desired, envoy.RestrictOptions{})).Resources)))
	r.awaitCertificate("deleted.test", "none")
	r.awaitCertificate("kept.test", "rsa")
}
