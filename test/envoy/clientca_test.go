//go:build envoy

package envoy_test

import (
	"crypto/tls"
	"io"
	"net/http"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/test/certs"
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
