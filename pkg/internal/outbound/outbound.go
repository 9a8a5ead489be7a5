// Package outbound opens the agent's connections to servers that users have named.
package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"gatehouse.dev/gatehouse/pkg/internal/dnscache"
)

// ErrPrivate means that a host has an address which the caller has not allowed.
var ErrPrivate = errors.New("it is not a public address")

// A Dialer never dials a loopback, link-local, unspecified or multicast address.
type Dialer struct {
	// LoopbackIsPrivate lets DialPrivate reach loopback addresses.
	LoopbackIsPrivate bool
}

// DialPrivate dials a public or a private address.
func (d Dialer) DialPrivate(ctx context.Context, address string) (net.Conn, error) {
	return dial(ctx, address, func(ip netip.Addr) error {
		if dnscache.MayDial(ip) || d.LoopbackIsPrivate && ip.IsLoopback() {
			return nil
		}
		return fmt.Errorf("the proxies never dial %s", ip)
	})
}

// DialPublic dials only a public address.
func (d Dialer) DialPublic(ctx context.Context, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if _, err := netip.ParseAddr(host); err != nil {
		// Some clusters give public addresses to their Services, so their names are refused too.
		name := strings.TrimSuffix(strings.ToLower(host), ".")
		if !strings.Contains(name, ".") || strings.HasSuffix(name, ".local") || strings.Contains(name+".", ".svc.") {
			return nil, ErrPrivate
		}
		// The trailing dot keeps the pod's search domains from being tried.
		address = net.JoinHostPort(name+".", port)
	}
	return dial(ctx, address, func(ip netip.Addr) error {
		if !dnscache.IsPublic(ip) {
			return ErrPrivate
		}
		return nil
	})
}

// dial checks each address just before it connects, so a DNS record that changes cannot get around the check.
func dial(ctx context.Context, address string, check func(netip.Addr) error) (net.Conn, error) {
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		parsed, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return check(parsed.Addr())
	}}
	return dialer.DialContext(ctx, "tcp", address)
}

// publicRoots are compiled in, because the agent's image has no other file. They are parsed only when they are needed.
var publicRoots = sync.OnceValue(func() *x509.CertPool {
	pool := x509.NewCertPool()
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil {
			pool.AddCertWithConstraint(certificate, root.Constraint)
		}
	}
	return pool
})

// TLSConfig trusts the CA certificates, or the public root CAs if ca is empty.
func TLSConfig(ca string) *tls.Config {
	if ca == "" {
		return &tls.Config{RootCAs: publicRoots()}
	}
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(ca))
	return &tls.Config{RootCAs: pool}
}

// Describe returns the cause of an error without local ports and URLs, so that a lasting failure always has the same text.
func Describe(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "the name " + strings.TrimSuffix(dns.Name, ".") + " does not resolve"
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "there is no response in time"
	}
	if errors.Is(err, io.EOF) {
		return "the server closes the connection"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "the server's certificate has expired or is not valid yet"
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err.Error()
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}
