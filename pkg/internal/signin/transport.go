package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	providerTimeout  = 5 * time.Second
	maxResponseBytes = 256 << 10
)

// newHTTPClient returns a client that reaches public hosts, the policy's Service and the hosts that the platform team has allowed.
// A tenant chooses the issuer and so every endpoint, and must not reach anything else through the proxies.
func newHTTPClient(settings proxypod.Provider, dialer outbound.Dialer) *http.Client {
	issuer, _ := url.Parse(settings.Issuer)
	dial := func(ctx context.Context, _, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		switch {
		case settings.Via != "" && issuer != nil && strings.EqualFold(address, addressOf(issuer)):
			return dialer.DialPrivate(ctx, settings.Via)
		case slices.ContainsFunc(settings.PrivateHosts, func(pattern string) bool { return hostMatches(pattern, host) }):
			return dialer.DialPrivate(ctx, address)
		}
		conn, err := dialer.DialPublic(ctx, address)
		if errors.Is(err, outbound.ErrPrivate) {
			return nil, fmt.Errorf("%s is not a public host. Set backendRef, or have it listed in the operator's --allowed-external-names", host)
		}
		return conn, err
	}
	return &http.Client{
		Timeout:       providerTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: limitedTransport{&http.Transport{
			DialContext:            dial,
			TLSClientConfig:        outbound.TLSConfig(settings.CA),
			TLSHandshakeTimeout:    providerTimeout,
			IdleConnTimeout:        providerTimeout,
			MaxResponseHeaderBytes: 64 << 10,
		}},
	}
}

// A limitedTransport limits the size of responses. It fails a GET without status 200, so that no error page is quoted in status.
type limitedTransport struct {
	next http.RoundTripper
}

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if request.Method == http.MethodGet && response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the response has status %d", response.StatusCode)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	return response, nil
}

func addressOf(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
}

// isIssuerOrigin reports whether a URL has the issuer's scheme, host and port. Only such a URL may be plain HTTP.
func isIssuerOrigin(settings proxypod.Provider, u *url.URL) bool {
	issuer, err := url.Parse(settings.Issuer)
	return err == nil && u.Scheme == issuer.Scheme && strings.EqualFold(addressOf(u), addressOf(issuer))
}

func hostMatches(pattern, host string) bool {
	host = strings.ToLower(host)
	suffix, isWildcard := strings.CutPrefix(pattern, "*")
	return host == pattern || isWildcard && strings.HasSuffix(host, suffix)
}
