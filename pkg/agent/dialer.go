package agent

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"gatehouse.dev/gatehouse/pkg/pki"
)

// Files of the mounted Secret.
const (
	certificateFile = "tls.crt"
	keyFile         = "tls.key"
	bundleFile      = "ca.crt"
	operatorFile    = "operator"
	configFile      = "config"
)

const (
	// The standby is behind the same Service and refuses, so each dial has an even chance.
	dialsPerRound = 8
	roundTimeout  = 2 * time.Second
	// Keeps a fleet that has lost its operator from flooding the cluster's DNS.
	resolveInterval = 5 * time.Second
)

// errNoOperatorAddress means that the Secret names no operator: pods cannot reach it, and the saved configuration is the newest there is.
var errNoOperatorAddress = errors.New("the operator runs outside the cluster")

// An bufferedConn is a connection that the operator has accepted.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (u bufferedConn) Read(p []byte) (int, error) { return u.reader.Read(p) }

// operatorDialer dials the operator. It reads the Secret anew each time, and so follows every renewal.
type operatorDialer struct {
	secretDir string

	host       string
	addresses  []string
	resolvedAt time.Time
}

func (o *operatorDialer) read(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(o.secretDir, name))
}

func (o *operatorDialer) dial(ctx context.Context) (net.Conn, error) {
	address, err := o.read(operatorFile)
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
	for attempt := 1; ; attempt++ {
		conn, err := handshake(ctx, net.JoinHostPort(o.addresses[attempt%len(o.addresses)], port), config)
		if !errors.Is(err, syscall.ECONNREFUSED) || attempt == dialsPerRound {
			return conn, err
		}
	}
}

func (o *operatorDialer) tlsConfig() (*tls.Config, error) {
	certificate, certificateErr := o.read(certificateFile)
	key, keyErr := o.read(keyFile)
	bundle, bundleErr := o.read(bundleFile)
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
		o.host, o.addresses, o.resolvedAt = host, addresses, time.Now()
	} else if host != o.host {
		return err
	}
	return nil // while DNS is down, the last answer is the best guess
}

func handshake(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	// In TLS 1.3 the client is done before the server has judged its certificate.
	// Only the server's first bytes, its HTTP/2 settings, show that it was accepted.
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	reader := bufio.NewReader(conn)
	if _, err := reader.Peek(1); !keep() || err != nil {
		conn.Close()
		return nil, errors.Join(err, ctx.Err())
	}
	return bufferedConn{conn, reader}, nil
}
