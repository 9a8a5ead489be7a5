package agent

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/pki"
)

const (
	// A standby operator is behind the same Service and refuses connections, so each dial has an even chance of reaching the
	// leader.
	dialsPerRound = 8
	roundTimeout  = 2 * time.Second
	// resolveInterval keeps many agents that cannot reach the operator from flooding the Kubernetes cluster's DNS.
	resolveInterval = 5 * time.Second
)

// errNoOperatorAddress means that the operator runs where pods cannot reach it. The saved configuration is then the only
// source.
var errNoOperatorAddress = errors.New("the operator runs outside the cluster")

// A bufferedConn is a connection whose first bytes have already been read into a buffer.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (u bufferedConn) Read(p []byte) (int, error) { return u.reader.Read(p) }

// operatorDialer connects to the operator. It reads the mounted Secret on every dial, so it picks up renewed certificates.
type operatorDialer struct {
	secretDir string

	host       string
	addresses  []string
	resolvedAt time.Time
	lastGood   string
}

func (o *operatorDialer) read(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(o.secretDir, name))
}

func (o *operatorDialer) dial(ctx context.Context) (net.Conn, error) {
	address, err := o.read(proxypod.OperatorKey)
	if err != nil {
		return nil, err
	}
	if len(address) == 0 {
		return nil, errNoOperatorAddress
	}
	config, err := o.tlsConfig()
	if err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(string(address))
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	if err := o.resolve(ctx, host); err != nil {
		return nil, err
	}
	return o.dialAddresses(ctx, port, config)
}

// dialAddresses tries the address that worked last, and then the others in the resolver's order. A pod may lack a route for one
// family, or its packets may be dropped, so each address gets a share of the time.
func (o *operatorDialer) dialAddresses(ctx context.Context, port string, config *tls.Config) (net.Conn, error) {
	addresses := slices.Clone(o.addresses)
	if i := slices.Index(addresses, o.lastGood); i > 0 {
		addresses[0], addresses[i] = addresses[i], addresses[0]
	}
	var errs []error
	for i, address := range addresses {
		deadline, _ := ctx.Deadline()
		share, cancel := context.WithTimeout(ctx, time.Until(deadline)/time.Duration(len(addresses)-i))
		conn, err := dialLeader(share, net.JoinHostPort(address, port), config)
		cancel()
		if err == nil {
			o.lastGood = address
			return conn, nil
		}
		errs = append(errs, err)
	}
	return nil, errors.Join(errs...)
}

// dialLeader dials again after a refusal, which comes from a standby.
func dialLeader(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	for attempt := 1; ; attempt++ {
		conn, err := handshake(ctx, address, config)
		if !errors.Is(err, syscall.ECONNREFUSED) || attempt == dialsPerRound {
			return conn, err
		}
	}
}

func (o *operatorDialer) tlsConfig() (*tls.Config, error) {
	certificate, certificateErr := o.read(proxypod.CertificateKey)
	key, keyErr := o.read(proxypod.PrivateKeyKey)
	bundle, bundleErr := o.read(proxypod.CABundleKey)
	if err := errors.Join(certificateErr, keyErr, bundleErr); err != nil {
		return nil, err
	}
	return pki.Credentials{Certificate: certificate, Key: key, Bundle: bundle}.ClientConfig()
}

func (o *operatorDialer) resolve(ctx context.Context, host string) error {
	if host == o.host && time.Since(o.resolvedAt) < resolveInterval {
		return nil
	}
	addresses, err := net.DefaultResolver.LookupHost(ctx, host)
	if err == nil {
		o.host = host
		o.addresses = addresses
		o.resolvedAt = time.Now()
	} else if host != o.host {
		return err
	}
	return nil // While DNS is down, keep using the last addresses.
}

func handshake(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	// In TLS 1.3, the client's handshake finishes before the server has verified the client's certificate.
	// Only the server's first bytes, its HTTP/2 settings, show that it accepted the connection.
	stopClosing := context.AfterFunc(ctx, func() { conn.Close() })
	reader := bufio.NewReader(conn)
	_, err = reader.Peek(1)
	closed := !stopClosing()
	if closed || err != nil {
		conn.Close()
		return nil, errors.Join(err, ctx.Err())
	}
	return bufferedConn{Conn: conn, reader: reader}, nil
}
