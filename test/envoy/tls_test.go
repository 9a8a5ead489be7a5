//go:build envoy

package envoy_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// certificateFor returns the common name of the certificate that Envoy presents for the server name, or "none".
func (r *rig) certificateFor(name string) string {
	conn, err := (&tls.Dialer{Config: &tls.Config{ServerName: name, InsecureSkipVerify: true}}).DialContext(r.t.Context(), "tcp", r.address(r.port))
	if err != nil {
		return "none"
	}
	defer conn.Close()
	return conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Subject.CommonName
}

func (r *rig) awaitCertificate(name, want string) {
	r.t.Helper()
	wait.For(r.t, func() error {
		return wait.That(r.certificateFor(name) == want, "%s has %s, want %s", name, r.certificateFor(name), want)
	})
}

func TestEverySupportedKeyTypeIsSelectedByServerName(t *testing.T) {
	keys := map[string]crypto.Signer{
		"rsa":  must(rsa.GenerateKey(rand.Reader, 2048)),
		"p256": must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
		"p384": must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)),
		"p521": must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)),
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echo, `
kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: many, port: $PORT, protocol: HTTPS, tls: {certificateRefs: [{name: rsa}, {name: p256}, {name: p384}, {name: p521}, {name: rsa}]}}
    - {name: missing, port: $PORT, protocol: HTTPS, hostname: missing.test, tls: {certificateRefs: [{name: missing}]}}`)
		for name, key := range keys {
			c.Add(certs.New(name, certs.Options{Key: key}, name+".test").Secret("ns", name))
		}
		return c
	})
	for name := range keys {
		if got := r.certificateFor(name + ".test"); got != name {
			t.Errorf("%s.test has %s", name, got)
		}
	}
	if got := r.certificateFor("missing.test"); got != "none" {
		t.Errorf("a listener with no certificate falls to %s", got)
	}
}

func TestWithdrawingGrantsFromABuiltConfiguration(t *testing.T) {
	r, c := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echo, `
kind: Gateway
metadata: {name: gw}
spec:
  tls: {backend: {clientCertificateRef: {name: lent, namespace: other}}}
  listeners:
    - {name: own, port: $PORT, protocol: HTTPS, tls: {certificateRefs: [{name: own}]}}
    - {name: lent, port: $PORT, protocol: HTTPS, hostname: lent.test, tls: {certificateRefs: [{name: lent, namespace: other}]}}
---
{kind: HTTPRoute, metadata: {name: r}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [$BACKEND]}]}}
---
{kind: BackendTLSPolicy, metadata: {name: p}, spec: {targetRefs: [{kind: Service, name: backend}], validation: {hostname: b.test, wellKnownCACertificates: System}}}
---
{kind: ReferenceGrant, metadata: {name: g, namespace: other}, spec: {from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: ns}], to: [{kind: Secret}]}}`)
		c.Add(certs.New("own", certs.Options{}).Secret("ns", "own"))
		c.Add(certs.New("lent", certs.Options{}).Secret("other", "lent"))
		return c
	})
	r.awaitCertificate("lent.test", "lent")
	if left, err := envoy.Withdraw(resourcesOf(c), func(model.Grant) bool { return true }); left != nil || err != nil {
		t.Errorf("with every grant in force: %v", err)
	}

	left := must(envoy.Withdraw(resourcesOf(c), func(model.Grant) bool { return false }))
	r.publish(must(xds.NewSnapshot(left)))
	r.awaitCertificate("lent.test", "none")
	r.awaitCertificate("own.test", "own")
	if envoy.KeyPairIn(left, "other/lent") != nil {
		t.Error("the key is still there")
	}
}

func TestADrainWaitsForAQuietTCPConnection(t *testing.T) {
	t.Parallel()
	backend := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer backend.Close()
	r := newRig(t)
	r.drainTimeout = time.Minute
	r.startOperator(snapshotOf(r.clusterAt(backend, tcpGateway)))
	log := r.startProxy()
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
	client := must(new(net.Dialer).DialContext(t.Context(), "tcp", r.address(r.port)))
	server := must(backend.Accept())

	go r.stopAgent()
	log.await(t, "Draining Envoy")
	time.Sleep(5 * time.Second) // The connection stays quiet for longer than a drain waits for an idle HTTP connection.
	if strings.Contains(log.String(), "Drained Envoy") {
		t.Error("the drain ended with the connection open")
	}
	must(io.WriteString(server, "late"))
	server.Close()
	if got := string(must(io.ReadAll(client))); got != "late" {
		t.Errorf("got %q", got)
	}
	client.Close()
	log.await(t, "Drained Envoy")
}
