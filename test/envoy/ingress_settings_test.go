//go:build envoy

package envoy_test

import (
	"crypto/tls"
	"net"
	"net/netip"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/recorded"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestSettingsOfIngressNginx(t *testing.T) {
	t.Parallel()
	const viaBalancer = "headers: {X-Forwarded-For: 203.0.113.7, X-Forwarded-Proto: https, X-Forwarded-Host: public.test}"
	const served = "status: 200, backend: a, path: /"
	for settings, requests := range map[string][]string{
		"use-forwarded-headers: 'true', force-ssl-redirect: 'true', http-redirect-code: '301'": {
			`{send: GET /, ` + viaBalancer + `, want: {` + served + `, saw: {x-real-ip: 203.0.113.7, x-forwarded-proto: https, host: public.test}}}`,
			`{send: GET /a, want: {status: 301, location: "https://app.test/a"}}`,
		},
		"use-forwarded-headers: 'true', proxy-real-ip-cidr: 10.0.0.0/8": {
			`{send: GET /, ` + viaBalancer + `, want: {` + served + `, saw: {x-real-ip: 127.0.0.1, x-forwarded-proto: http, host: app.test}}}`,
		},
		"use-forwarded-headers: 'true', block-cidrs: 203.0.113.0/24": {`{send: GET /, ` + viaBalancer + `, want: {status: 403}}`},
		"hsts-max-age: '60', hsts-include-subdomains: 'false', hsts-preload: 'true'": {
			`{send: GET /, https: true, want: {` + served + `, cert: default, headers: {strict-transport-security: "max-age=60; preload"}}}`,
		},
		"proxy-body-size: '10', proxy-read-timeout: '1', proxy-next-upstream: 'off'": {
			`{send: POST /, bytes: 11, want: {status: 413}}`,
			`{send: GET /, headers: {Reply-Delay: 5}, want: {status: 504, backend: a, path: /}}`,
		},
		"add-headers: headers, proxy-set-headers: headers, hide-headers: X-Secret, enable-underscores-in-headers: 'true'": {
			`{send: GET /, headers: {A_b: c, X-User: me, Reply-Headers: "X-Secret: a"}, want: {` + served + `, saw: {x-host: app.test, a_b: c, x-user: null}, headers: {x-host: app.test, x-secret: null}}}`,
		},
	} {
		t.Run(settings, func(t *testing.T) {
			c := ingresses.WithSettings(settings)
			c.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "headers"}, Data: map[string]string{"X-Host": "$host", "X-User": "$no_such_variable"}})
			ingresses.Add(c, "app", "app.test", "", "/ a")
			r := newIngressRig(t)
			r.serveIngresses(c)
			for _, request := range requests {
				r.check(request)
			}
		})
	}
}

func TestProxyProtocolAndTLSVersionsOfIngresses(t *testing.T) {
	t.Parallel()
	c := ingresses.WithSettings("use-proxy-protocol: 'true', ssl-protocols: TLSv1.3")
	ingresses.Add(c, "app", "app.test", "whitelist-source-range: 203.0.113.0/24", "/ a")
	r := newIngressRig(t)
	r.serveIngresses(c)
	line := func(client string) string { return "PROXY TCP4 " + client + " 192.0.2.1 1 80\r\n" }
	for client, want := range map[string]int{"203.0.113.7": 200, "198.51.100.7": 403} {
		if got := r.exchange(line(client) + "GET / HTTP/1.1\r\nHost: app.test\r\n\r\n"); got.status != want {
			t.Errorf("%s gets %d, want %d", client, got.status, want)
		}
	}
	for version, want := range map[uint16]bool{tls.VersionTLS12: false, tls.VersionTLS13: true} {
		connection := must(new(net.Dialer).DialContext(t.Context(), "tcp", r.address(r.tlsPort)))
		must(connection.Write([]byte(line("203.0.113.7"))))
		err := tls.Client(connection, &tls.Config{InsecureSkipVerify: true, MaxVersion: version}).HandshakeContext(t.Context())
		connection.Close()
		if (err == nil) != want {
			t.Errorf("%s gives %v", tls.VersionName(version), err)
		}
	}
}

func TestBackendsOfIngresses(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	listener, _, _ := listen(t, "grpc")
	server := grpc.NewServer()
	healthv1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	r.backends["grpc"] = []netip.AddrPort{netip.MustParseAddrPort(listener.Addr().String())}

	c := ingresses.WithSettings("")
	ingresses.AddService(c, "ns", "copy")
	c.Add(secret("trusted", "ca.crt", string(backendCertificate.Certificate)))
	ingresses.Add(c, "mirrored", "app.test", "mirror-target: 'http://copy.ns.svc$request_uri'", "/ a")
	ingresses.Add(c, "passthrough", "stream.test", "ssl-passthrough: 'true'", "/ tls")
	ingresses.Add(c, "grpc", "grpc.test", "backend-protocol: GRPC", "/ grpc")
	const verified = "backend-protocol: HTTPS, proxy-ssl-secret: ns/trusted, proxy-ssl-verify: 'on', proxy-ssl-name: "
	ingresses.Add(c, "verified", "verified.test", verified+"backend.test", "/ tls")
	ingresses.Add(c, "misnamed", "misnamed.test", verified+"other.test", "/ tls")
	r.serveIngresses(c)

	r.check(`{send: GET /, https: true, host: stream.test, want: {status: 200, backend: tls, path: /, cert: backend}}`)
	r.check(`{send: GET /, host: verified.test, want: {status: 200, backend: tls, path: /}}`)
	r.check(`{send: GET /, host: misnamed.test, want: {status: 502}}`)

	r.exchange("GET /a?b HTTP/1.1\r\nHost: app.test\r\nTest-Id: mirrored\r\n\r\n")
	wait.For(t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		var got []string
		for _, seen := range r.seen["mirrored"] {
			got = append(got, string(seen[":backend"]+" "+seen["host"]+seen[":path"]))
		}
		return wait.That(len(got) == 2 && strings.Contains(strings.Join(got, ","), "copy copy.ns.svc/a?b"), "the backends have seen %q", got)
	})

	secure := credentials.NewTLS(&tls.Config{InsecureSkipVerify: true})
	connection := must(grpc.NewClient(r.address(r.tlsPort), grpc.WithTransportCredentials(secure), grpc.WithAuthority("grpc.test")))
	defer func() { _ = connection.Close() }()
	if response, err := healthv1.NewHealthClient(connection).Check(t.Context(), &healthv1.HealthCheckRequest{}); response.GetStatus() != healthv1.HealthCheckResponse_SERVING {
		t.Errorf("the call gives %v and %v", response, err)
	}
	if got := r.observe("unknown.test", recorded.Request{Send: "GET /healthz"}); got.Status != "200" {
		t.Errorf("a load balancer's health check gets %s", got.Status)
	}
}
