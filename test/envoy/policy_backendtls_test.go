//go:build envoy

package envoy_test

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

// selfSignedBackend responds with the server name that it was sent.
func selfSignedBackend(t *testing.T, pair certs.Pair) net.Listener {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.TLS.ServerName) }))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair.TLS()}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener
}

// pinned returns the section with fingerprints as openssl prints them.
func pinned(pairs ...certs.Pair) string {
	var pins []string
	for _, pair := range pairs {
		sum := sha256.Sum256(pair.TLS().Certificate[0])
		pins = append(pins, fmt.Sprintf("%q", strings.ReplaceAll(fmt.Sprintf("% X", sum), " ", ":")))
	}
	return "backendTLS: {pinnedCertificates: [" + strings.Join(pins, ", ") + "]}"
}

func TestBackendTLS(t *testing.T) {
	own := certs.New("own", certs.Options{}, "backend.test")
	other := certs.New("other", certs.Options{}, "backend.test")
	const skip = `backendTLS: {insecureSkipVerify: true, hostname: chosen.test}`
	selfSigned := selfSignedBackend(t, own)
	cleartext := serveBothVersions(t, echoHeaders)
	for name, c := range map[string]struct {
		backend  net.Listener
		sections string
		// ca is the CA of a BackendTLSPolicy. Its Secret is missing if it is empty.
		ca   *certs.Pair
		want string
	}{
		"no policy":                     {backend: selfSigned, sections: "compression: {}", want: "400 "},
		"one of the pins":               {backend: selfSigned, sections: pinned(other, own), want: "200 backend.ns.svc"},
		"another pin":                   {backend: selfSigned, sections: pinned(other), want: "503 "},
		"no verification":               {backend: selfSigned, sections: skip, want: "200 chosen.test"},
		"a backend without TLS":         {backend: cleartext, sections: skip, want: "503 "},
		"a BackendTLSPolicy allows it":  {backend: selfSigned, sections: pinned(other), ca: &own, want: "200 backend.test"},
		"a BackendTLSPolicy refuses it": {backend: selfSigned, sections: skip, ca: &other, want: "503 "},
		"a BackendTLSPolicy is invalid": {backend: selfSigned, sections: skip, ca: &certs.Pair{}, want: "500 "},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := startServing(t, func(r *rig) *objects.Cluster {
				text := plainGateway + policyRoutes + policy("p", onShop, c.sections)
				if c.ca != nil {
					text += verifiedBackend
				}
				cluster := r.clusterAt(c.backend, text)
				if c.ca != nil && c.ca.Certificate != nil {
					cluster.Add(c.ca.Secret("ns", "ca"))
				}
				return cluster
			})
			if got := r.get(r.port, "/a"); !strings.HasPrefix(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestBackendTLSOfATCPRoute(t *testing.T) {
	pair := certs.New("own", certs.Options{})
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.clusterAt(selfSignedBackend(t, pair), tcpGateway+policy("p", onGateway, pinned(pair)))
	})
	r.awaitResponse(r.port, "/", "200 backend.ns.svc")
}
