package compare

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// maxBodyBytes is how much of a body is compared.
const maxBodyBytes = 1 << 20

// comparedHeaders are those that a proxy's configuration decides. Others, such as Date, differ without a cause.
var comparedHeaders = []string{
	"Location", "WWW-Authenticate", "Strict-Transport-Security", "Access-Control-Allow-Origin", "Access-Control-Allow-Credentials",
	"Cache-Control", "Content-Security-Policy", "X-Frame-Options", "X-Content-Type-Options",
}

// Options say where the requests go, and how fast.
type Options struct {
	Old, New Address
	// Rate is the most requests a second to each address.
	Rate    float64
	Timeout time.Duration
}

// A Difference lists the parts in which the two answers to a request differ.
type Difference struct {
	Request
	Parts []Part `json:"parts"`
}

// A Part is the status, the certificate, the body or a header.
type Part struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// An answer has the same parts in the same order as every other. The first is the status.
type answer []struct{ name, value string }

const noAnswer = "no answer"

// Run sends the requests one after another. It fails at once if an address accepts no connection.
func Run(ctx context.Context, requests []Request, options Options) ([]Difference, error) {
	before := newClient(options.Old, options)
	after := newClient(options.New, options)
	defer before.transport.CloseIdleConnections()
	defer after.transport.CloseIdleConnections()
	differences := []Difference{}
	for _, request := range requests {
		parts, err := differingParts(ctx, request, before, after)
		if err != nil {
			return nil, err
		}
		if len(parts) > 0 {
			differences = append(differences, Difference{Request: request, Parts: parts})
		}
	}
	return differences, nil
}

func differingParts(ctx context.Context, request Request, before, after *client) (parts []Part, err error) {
	old, oldErr := before.send(ctx, request)
	current, currentErr := after.send(ctx, request)
	if err := errors.Join(oldErr, currentErr); err != nil {
		return nil, err
	}
	if old[0] != current[0] || old[0].value == noAnswer {
		return []Part{{Name: old[0].name, Old: old[0].value, New: current[0].value}}, nil
	}
	if slices.Equal(old, current) {
		return nil, nil
	}
	// What the application changes with each request, such as a nonce, says nothing about the proxy.
	again, err := before.send(ctx, request)
	for i, part := range old {
		if part != current[i] && (len(again) != len(old) || part == again[i]) {
			parts = append(parts, Part{Name: part.name, Old: part.value, New: current[i].value})
		}
	}
	return parts, err
}

// A client sends every request to one address, whatever its URL says. It follows no redirect.
type client struct {
	transport *http.Transport
	limiter   *rate.Limiter
	timeout   time.Duration
}

// A dialError ends the comparison, because every other request would fail in the same way.
type dialError struct{ error }

func newClient(address Address, options Options) *client {
	dial := func(ctx context.Context, network, target string) (net.Conn, error) {
		destination := address.http
		if strings.HasSuffix(target, ":443") {
			destination = address.https
		}
		connection, err := (&net.Dialer{Timeout: options.Timeout / 2}).DialContext(ctx, network, destination)
		if err != nil {
			return nil, dialError{err}
		}
		return connection, nil
	}
	unverified := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // The certificates are compared, and no credentials are sent.
	return &client{
		transport: &http.Transport{DialContext: dial, TLSClientConfig: unverified, DisableCompression: true, MaxIdleConns: 4},
		limiter:   rate.NewLimiter(rate.Limit(options.Rate), 1),
		timeout:   options.Timeout,
	}
}

func (c *client) send(ctx context.Context, request Request) (answer, error) {
	if err := c.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	sent, err := http.NewRequestWithContext(ctx, request.Method, request.URL, nil)
	if err != nil {
		return nil, err
	}
	sent.Header.Set("User-Agent", sampleName)
	sent.Header.Set("Origin", "https://"+sent.Host)
	response, err := c.transport.RoundTrip(sent)
	if unreachable, ok := errors.AsType[dialError](err); ok {
		return nil, unreachable
	}
	if err != nil {
		return answer{{"status", noAnswer}}, nil // A closed connection or a timeout is an answer to compare.
	}
	defer func() { _ = response.Body.Close() }()
	return answerOf(response, sent.Host), nil
}

func answerOf(response *http.Response, host string) answer {
	var contentType, body string
	// Each proxy has its own pages for errors and redirects.
	if response.StatusCode < http.StatusMultipleChoices {
		contentType = response.Header.Get("Content-Type")
		digest := sha256.New()
		size, _ := io.Copy(digest, io.LimitReader(response.Body, maxBodyBytes))
		body = fmt.Sprintf("%d bytes with the digest %.4x", size, digest.Sum(nil))
	}
	var cookies []string
	for _, cookie := range response.Cookies() {
		cookies = append(cookies, cookie.Name)
	}
	slices.Sort(cookies)
	parts := answer{
		{"status", strconv.Itoa(response.StatusCode)},
		{"certificate", describeCertificate(response.TLS, host)},
		{"cookies", strings.Join(cookies, ", ")},
		{"Content-Type", contentType},
		{"body", body},
	}
	for _, name := range comparedHeaders {
		parts = append(parts, answer{{name, strings.Join(response.Header.Values(name), ", ")}}...)
	}
	return parts
}

// describeCertificate gives all certificates that are not for the host one description, because each proxy has its own default.
func describeCertificate(state *tls.ConnectionState, host string) string {
	if state == nil {
		return ""
	}
	leaf := state.PeerCertificates[0]
	if leaf.VerifyHostname(host) != nil {
		return "one for another host"
	}
	return fmt.Sprintf("%s with the fingerprint %.4x", leaf.Subject.CommonName, sha256.Sum256(leaf.Raw))
}
