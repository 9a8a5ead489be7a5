package outbound

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"gatehouse.dev/gatehouse/test/certs"
)

func TestLoopbackIsDialledOnlyIfAllowed(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	address := listener.Addr().String()
	if _, err := (Dialer{}).DialPrivate(t.Context(), address); err == nil || Describe(err) != "the proxies never dial 127.0.0.1" {
		t.Errorf("got %v", err)
	}
	lenient := Dialer{LoopbackIsPrivate: true}
	conn, err := lenient.DialPrivate(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
	if _, err := lenient.DialPublic(t.Context(), address); !errors.Is(err, ErrPrivate) {
		t.Errorf("got %v", err)
	}
}

func TestNamesInTheClusterAreNotPublic(t *testing.T) {
	// With a cancelled context, a name that got through would not even be resolved.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for host, private := range map[string]bool{
		"login": true, "login.auth.svc": true, "login.auth.SVC.cluster.example.": true, "printer.local": true, "login.test": false,
	} {
		if _, err := (Dialer{}).DialPublic(ctx, host+":443"); errors.Is(err, ErrPrivate) != private {
			t.Errorf("%s gives %v", host, err)
		}
	}
}

func TestTLSConfig(t *testing.T) {
	pair := certs.New("ca", certs.Options{})
	for ca, trusted := range map[string]bool{string(pair.Certificate): true, "": false} {
		roots := TLSConfig(ca).RootCAs
		_, err := pair.TLS().Leaf.Verify(x509.VerifyOptions{Roots: roots})
		if (err == nil) != trusted || roots.Equal(x509.NewCertPool()) {
			t.Errorf("with the CA %.30q, verifying gives %v", ca, err)
		}
	}
}

func TestDescribeIsStable(t *testing.T) {
	local := &net.TCPAddr{IP: net.IPv4(10, 0, 0, 1), Port: 40000}
	for want, err := range map[string]error{
		"connection reset":         &url.Error{URL: "https://a.test", Err: &net.OpError{Source: local, Err: syscall.ECONNRESET}},
		"a.test does not resolve":  &net.OpError{Err: &net.DNSError{Name: "a.test.", Server: "10.0.0.1:53"}},
		"no response in time":      &url.Error{Err: context.DeadlineExceeded},
		"closes the connection":    io.EOF,
		"certificate has expired":  x509.CertificateInvalidError{Reason: x509.Expired, Detail: "current time 40000"},
		"the response has a fault": &url.Error{URL: "https://a.test:40000", Err: errors.New("the response has a fault")},
	} {
		if got := Describe(err); !strings.Contains(got, want) || strings.Contains(got, "40000") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
