// Package signin is the agent's OpenID Connect client. It signs browsers in, keeps their sessions in cookies, and verifies the
// bearer tokens of other clients.
//
// Envoy's OAuth2 filter is not used, because it has no discovery, and because its one cookie key cannot be rotated without ending
// every session.
package signin

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"gatehouse.dev/gatehouse/pkg/internal/authz"
	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/sessionkey"
)

const (
	// These limit what the agent remembers. What it forgets is fetched or parsed again.
	maxProviders = 512
	maxClients   = 512
	maxRenewals  = 256
	// These limit the requests that wait for a provider, so that a slow one cannot use up the agent's memory.
	maxWaitingPerClient    = 128
	maxWaitingPerNamespace = 256
)

// A client is one version of one policy.
type client struct {
	*proxypod.OIDC
	secret     string
	reportID   string
	providerID string
}

// A clientProblem has no end if until is zero.
type clientProblem struct {
	text  string
	until time.Time
}

type clientKey struct {
	settings, secret string
}

// A Checker implements authz.Checker.
type Checker struct {
	keys   func() (sessionkey.Keys, error)
	dialer outbound.Dialer

	providers *lru.Cache[string, *provider]
	clients   *lru.Cache[clientKey, *client]
	// clientProblems has, by the client's report ID, why its last request for tokens has failed.
	clientProblems *lru.Cache[string, clientProblem]
	// renewals has the outcome of recent refreshes, for the requests that a browser has sent with the old cookie.
	renewals  *lru.Cache[[sha256.Size]byte, renewal]
	refreshes singleflight.Group

	mu sync.Mutex
	// waiting counts requests by namespace and by the client's report ID.
	waiting map[string]int
}

// NewChecker returns a Checker that calls keys for each request.
func NewChecker(keys func() (sessionkey.Keys, error), dialer outbound.Dialer) *Checker {
	return &Checker{
		keys:           keys,
		dialer:         dialer,
		providers:      newCache[string, *provider](maxProviders),
		clients:        newCache[clientKey, *client](maxClients),
		clientProblems: newCache[string, clientProblem](maxClients),
		renewals:       newCache[[sha256.Size]byte, renewal](maxRenewals),
		waiting:        map[string]int{},
	}
}

func newCache[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // only a size below 1 is an error
	return cache
}

// Check authenticates one request.
func (c *Checker) Check(ctx context.Context, request *authz.Request) (authz.Decision, error) {
	client, err := c.clientOf(request)
	if err != nil {
		return authz.Decision{}, err
	}
	keys, err := c.keys()
	if err != nil {
		return authz.Decision{}, err
	}
	return newFlow(c, client, request, keys).decide(ctx), nil
}

func (c *Checker) clientOf(request *authz.Request) (*client, error) {
	key := clientKey{settings: request.Settings, secret: request.Sensitive}
	if known, found := c.clients.Get(key); found {
		return known, nil
	}
	settings, err := authz.DecodeSettings[proxypod.OIDC](request.Settings)
	if err != nil {
		return nil, err
	}
	parsed := &client{OIDC: settings, secret: key.secret, reportID: settings.ReportID(key.secret), providerID: settings.Provider.ReportID()}
	c.clients.Add(key, parsed)
	return parsed, nil
}

func (c *Checker) providerOf(id string, settings proxypod.Provider) *provider {
	if known, found := c.providers.Get(id); found {
		return known
	}
	created := newProvider(settings, c.dialer)
	if other, found, _ := c.providers.PeekOrAdd(id, created); found {
		return other
	}
	return created
}

// Probe starts to fetch each provider that is due, and returns what is known about them and about the clients.
func (c *Checker) Probe(providers []proxypod.Provider) (findings []proxypod.Finding) {
	for _, settings := range providers {
		id := settings.ReportID()
		p := c.providerOf(id, settings)
		p.probeIfDue()
		if state := p.state.Load(); state != nil && time.Since(state.at) < 2*healthyInterval {
			findings = append(findings, proxypod.Finding{ID: id, Problem: state.problem})
		}
	}
	for _, id := range c.clientProblems.Keys() {
		if problem, found := c.clientProblems.Peek(id); found && (problem.until.IsZero() || time.Now().Before(problem.until)) {
			findings = append(findings, proxypod.Finding{ID: id, Problem: problem.text})
		}
	}
	return findings
}

// admit counts a request that may wait for a provider. If it reports true, the caller must call release.
func (c *Checker) admit(client *client) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting[client.reportID] >= maxWaitingPerClient || c.waiting[client.Namespace] >= maxWaitingPerNamespace {
		return false
	}
	c.waiting[client.reportID]++
	c.waiting[client.Namespace]++
	return true
}

func (c *Checker) release(client *client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range []string{client.reportID, client.Namespace} {
		c.waiting[key]--
		if c.waiting[key] == 0 {
			delete(c.waiting, key)
		}
	}
}
