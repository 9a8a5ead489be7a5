package password

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"runtime"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"gatehouse.dev/gatehouse/pkg/internal/authz"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// Right and wrong credentials have separate caches, so that guesses cannot evict users.
const (
	maxRememberedRight = 10_000
	maxRememberedWrong = 1_000
)

// A credentialsKey is a keyed hash of a user's name, password and password hash.
type credentialsKey [sha256.Size]byte

// A Checker checks basic authentication. It remembers results, so only a client's first request waits for a slow hash.
type Checker struct {
	queue        *queue
	secret       []byte
	right, wrong *lru.Cache[credentialsKey, struct{}]
}

// NewChecker returns a Checker, which verifies nothing until Run is called.
func NewChecker() *Checker {
	right, _ := lru.New[credentialsKey, struct{}](maxRememberedRight) // only a size below 1 is an error
	wrong, _ := lru.New[credentialsKey, struct{}](maxRememberedWrong)
	return &Checker{queue: newQueue(), secret: []byte(rand.Text()), right: right, wrong: wrong}
}

// Run verifies passwords until the context ends.
func (c *Checker) Run(ctx context.Context) { c.queue.run(ctx) }

// reserveThread gives hashing a thread of its own. The agent starts with one, and a hash would hold that for 10 ms at a time.
var reserveThread = sync.OnceFunc(func() { runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0))) })

// Check implements authz.Checker. For an unknown user, Envoy sends another user's hash, so that a refusal takes equally long.
func (c *Checker) Check(ctx context.Context, request *authz.Request) (authz.Decision, error) {
	settings, err := authz.DecodeSettings[proxypod.Password](request.Settings)
	if err != nil {
		return authz.Decision{}, err
	}
	user, password, found := (&http.Request{Header: request.Header}).BasicAuth()
	if !found || len(user) > maxUserBytes || len(password) > maxPasswordBytes {
		return challenge(settings), nil
	}
	valid, err := c.verify(ctx, request, settings.Namespace, user, password)
	switch {
	case err != nil:
		busy := authz.Respond(http.StatusTooManyRequests, "Too many passwords are being checked. Try again in a moment.")
		busy.ClientHeader.Set("Retry-After", "1")
		return busy, ctx.Err()
	case !valid:
		return challenge(settings), nil
	}
	decision := authz.Allow()
	if settings.UserHeader != "" {
		decision.BackendHeader.Set(settings.UserHeader, user)
	}
	return decision, nil
}

func (c *Checker) verify(ctx context.Context, request *authz.Request, namespace, user, password string) (bool, error) {
	mac := hmac.New(sha256.New, c.secret)
	_, _ = fmt.Fprintf(mac, "%q%q%q%q", request.Sensitive, request.User, user, password)
	key := credentialsKey(mac.Sum(nil))
	if _, found := c.right.Get(key); found {
		return true, nil
	}
	if _, found := c.wrong.Get(key); found {
		return false, nil
	}
	reserveThread()
	return c.queue.await(ctx, &job{key: key, namespace: namespace, client: request.ClientAddress, verify: func() bool {
		hash, err := parseHash(request.Sensitive)
		valid := err == nil && hash.MatchesPassword(password) && user != "" && request.User == base64.StdEncoding.EncodeToString([]byte(user))
		if valid {
			c.right.Add(key, struct{}{})
		} else {
			c.wrong.Add(key, struct{}{})
		}
		return valid
	}})
}

func challenge(settings *proxypod.Password) authz.Decision {
	decision := authz.Respond(http.StatusUnauthorized, "A user name and a password are required.")
	decision.ClientHeader.Set("WWW-Authenticate", `Basic realm="`+settings.Realm+`"`)
	return decision
}
