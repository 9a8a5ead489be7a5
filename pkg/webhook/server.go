package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/pki"
)

// serviceName is that of the Service through which the API server calls.
const serviceName = "gatehouse-webhook"

// shutdownDelay is how long a stopping replica keeps answering, since the API server learns of that a moment later.
const shutdownDelay = 2 * time.Second

// Serve answers on the listener until shortly after the context ends.
func (w *Webhook) Serve(ctx context.Context, listener net.Listener) error {
	certificate := &servingCertificate{name: serviceName + "." + w.config.Namespace + ".svc", authority: w.config.Authority}
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	server := &http.Server{
		Handler: http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
			// Closing a connection with a response loses no request. Closing an idle one can.
			if ctx.Err() != nil {
				out.Header().Set("Connection", "close")
			}
			w.ServeHTTP(out, request)
		}),
		TLSConfig:   &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate.get},
		Protocols:   &protocols,
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ErrorLog:    klog.NewStandardLogger("INFO"),
		ReadTimeout: 5 * time.Second,
		// This is longer than the API server's, so that it is the one to close.
		IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(listener, "", "") }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	time.Sleep(shutdownDelay)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), reviewTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// A servingCertificate is issued by each replica for itself, and again when it is due or the CA has changed.
type servingCertificate struct {
	name      string
	authority func() *pki.Authority

	mu       sync.Mutex
	issuedBy *pki.Authority
	current  *tls.Certificate
	renewAt  time.Time
}

func (c *servingCertificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	authority := c.authority()
	if authority == nil {
		return nil, errors.New("no leader has stored a CA yet")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	if now := time.Now(); authority != c.issuedBy || !now.Before(c.renewAt) {
		c.issuedBy = authority
		c.current, c.renewAt, err = authority.ServingCertificate(c.name, now)
	}
	return c.current, err
}
