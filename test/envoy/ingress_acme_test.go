//go:build envoy

package envoy_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/miekg/dns"
	"golang.org/x/crypto/acme"
	networkingv1 "k8s.io/api/networking/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/servers"
)

// serveLoopbackNames starts a DNS server in which every name has the address 127.0.0.1. Pebble asks over TCP.
func serveLoopbackNames(t *testing.T) (address string) {
	listener, _, _ := listen(t, "dns")
	server := &dns.Server{Listener: listener, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		if question := query.Question[0]; question.Qtype == dns.TypeA {
			reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
		}
		_ = w.WriteMsg(reply)
	})}
	go func() { _ = server.ActivateAndServe() }()
	return listener.Addr().String()
}

// startPebble starts Let's Encrypt's test server, which validates challenges at the rig's ports. It returns a client with an account.
func (r *ingressRig) startPebble(t *testing.T) *acme.Client {
	file := func(content []byte) string {
		name := filepath.Join(t.TempDir(), "file")
		must(0, os.WriteFile(name, content, 0o600))
		return name
	}
	pair := certs.New("pebble", certs.Options{})
	address := r.address(freePort(t))
	config := file(fmt.Appendf(nil, `{"pebble": {"listenAddress": %q, "certificate": %q, "privateKey": %q, "httpPort": %d, "tlsPort": %d}}`,
		address, file(pair.Certificate), file(pair.Key), r.port, r.tlsPort))
	servers.Start(t, address, "env", "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "pebble", "-config", config, "-dnsserver", serveLoopbackNames(t))
	client := &acme.Client{
		Key:          must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
		DirectoryURL: "https://" + address + "/dir",
		HTTPClient:   &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}},
	}
	must(client.Register(t.Context(), &acme.Account{}, acme.AcceptTOS))
	return client
}

// The host redirects to HTTPS, asks for a password and rewrites its paths. None of that may affect the solver.
func TestAnHTTP01ChallengeThroughASolverIngress(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	c := ingresses.WithSettings("")
	app := ingresses.Add(c, "app", "app.test", ingresses.Password+", force-ssl-redirect: 'true', rewrite-target: /$1", "/(.*) a")
	app.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{"app.test"}, SecretName: "issued"}}
	r.serveIngresses(c)
	client := r.startPebble(t)

	order := must(client.AuthorizeOrder(t.Context(), acme.DomainIDs("app.test")))
	for _, challenge := range must(client.GetAuthorization(t.Context(), order.AuthzURLs[0])).Challenges {
		if challenge.Type != "http-01" {
			continue
		}
		solver, _, _ := listen(t, "solver")
		serveOn(t, solver, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, must(client.HTTP01ChallengeResponse(challenge.Token)))
		})
		r.mu.Lock()
		r.backends["solver"] = []netip.AddrPort{netip.MustParseAddrPort(solver.Addr().String())}
		r.mu.Unlock()
		// This is the Ingress that cert-manager creates.
		ingresses.Add(c, "cm-acme-http-solver", "app.test", "whitelist-source-range: '0.0.0.0/0,::/0'", "="+client.HTTP01ChallengePath(challenge.Token)+" solver")
		r.serveIngresses(c)
		must(client.Accept(t.Context(), challenge))
	}
	must(client.WaitAuthorization(t.Context(), order.AuthzURLs[0]))
	must(client.WaitOrder(t.Context(), order.URI))

	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	request := must(x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: pkix.Name{CommonName: "app.test"}, DNSNames: []string{"app.test"}}, key))
	// Pebble's answer lacks the order's URL, so this client cannot wait for the certificate by itself.
	_, _, _ = client.CreateOrderCert(t.Context(), order.FinalizeURL, request, false)
	issued := must(client.FetchCert(t.Context(), must(client.WaitOrder(t.Context(), order.URI)).CertURL, false))[0]
	c.Add(certs.Pair{
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issued}),
		Key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}),
	}.Secret("ns", "issued"))
	r.serveIngresses(c)

	dialer := &tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true, ServerName: "app.test"}}
	connection := must(dialer.DialContext(t.Context(), "tcp", r.address(r.tlsPort))).(*tls.Conn)
	defer func() { _ = connection.Close() }()
	if served := connection.ConnectionState().PeerCertificates[0]; !served.Equal(must(x509.ParseCertificate(issued))) {
		t.Errorf("the host has a certificate of %s", served.Issuer)
	}
	r.check(`{send: GET /.well-known/acme-challenge/other, want: {status: 308, location: "https://app.test/.well-known/acme-challenge/other"}}`)
}
