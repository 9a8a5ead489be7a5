//go:build envoy

package envoy_test

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptrace"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestReplacingTheClientCAEndsOpenConnections(t *testing.T) {
	revoked := certs.New("revoked", certs.Options{})
	r, cluster := startServing(t, func(r *rig) *objects.Cluster {
		c := r.httpsGateway(`frontend: {default: {validation: {caCertificateRefs: [{group: "", kind: Secret, name: ca}]}}}`, "", "app")
		c.Add(secret("ca", "ca.crt", string(revoked.Certificate)))
		return c
	})
	transport := &http.Transport{TLSClientConfig: &tls.Config{
		ServerName:           "app.test",
		InsecureSkipVerify:   true,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return new(revoked.TLS()), nil },
	}}
	defer transport.CloseIdleConnections()
	admitted := func() bool {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+r.address(r.port), nil))
		request.Host = "app.test"
		response, err := transport.RoundTrip(request)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		must(io.Copy(io.Discard, response.Body))
		return response.StatusCode == http.StatusOK
	}
	if !admitted() {
		t.Fatal("the client is refused before its CA is replaced")
	}

	cluster.Objects = cluster.Objects[:len(cluster.Objects)-1]
	cluster.Add(secret("ca", "ca.crt", string(certs.New("current", certs.Options{}).Certificate)))
	r.publish(snapshotOf(cluster))
	// Envoy closes a connection after a response, and its workers start to drain shortly after the acknowledgement.
	wait.Within(t, 10*time.Second, func() error { return wait.That(!admitted(), "the open connection is still served") })
}

func TestReplacingTheClientCAOfAnIngressDrainsOnlyItsHost(t *testing.T) {
	t.Parallel()
	t.Run("with a host", func(t *testing.T) { replaceClientCAOfIngress(t, "app.test") })
	t.Run("without a host", func(t *testing.T) { replaceClientCAOfIngress(t, "") })
}

// replaceClientCAOfIngress takes the host of the rule that serves app.test.
func replaceClientCAOfIngress(t *testing.T, ruleHost string) {
	revoked := certs.New("revoked", certs.Options{})
	r := newIngressRig(t)
	clusterWith := func(ca []byte) *objects.Cluster {
		c := ingresses.WithSettings("")
		c.Add(secret("ca", "ca.crt", string(ca)))
		c.Add(secret("other", "ca.crt", string(revoked.Certificate)))
		ingresses.Add(c, "app", ruleHost, "auth-tls-secret: ns/ca", "/ a")
		ingresses.Add(c, "other", "other.test", "auth-tls-secret: ns/other", "/ a")
		ingresses.Add(c, "open", "open.test", "", "/ a")
		return c
	}
	r.serveIngresses(clusterWith(revoked.Certificate))
	transports := map[string]*http.Transport{}
	get := func(host string) (status int, reused bool) {
		trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { reused = info.Reused }}
		request := must(http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), trace), http.MethodGet, "https://"+r.address(r.tlsPort), nil))
		request.Host = host
		response, err := transports[host].RoundTrip(request)
		if err != nil {
			t.Fatalf("%s: %v", host, err)
		}
		defer response.Body.Close()
		must(io.Copy(io.Discard, response.Body))
		return response.StatusCode, reused
	}
	for _, host := range []string{"app.test", "other.test", "open.test"} {
		transports[host] = &http.Transport{TLSClientConfig: &tls.Config{
			ServerName:           host,
			InsecureSkipVerify:   true,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return new(revoked.TLS()), nil },
		}}
		defer transports[host].CloseIdleConnections()
		if status, _ := get(host); status != http.StatusOK {
			t.Fatalf("%s responds with %d before the CA is replaced", host, status)
		}
	}

	replaced := clusterWith(certs.New("current", certs.Options{}).Certificate)
	r.publish(r.snapshot(ingresses.Translate(replaced, ingressOptions).Ports))
	wait.Within(t, 10*time.Second, func() error {
		status, _ := get("app.test")
		return wait.That(status == http.StatusBadRequest, "the open connection is still served")
	})
	// A drained connection still gets one response.
	for _, host := range []string{"other.test", "other.test", "open.test", "open.test"} {
		if status, reused := get(host); status != http.StatusOK || !reused {
			t.Errorf("%s responds with %d, and its connection is reused: %t", host, status, reused)
		}
	}
}
