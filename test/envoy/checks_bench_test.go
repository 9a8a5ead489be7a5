//go:build envoy

package envoy_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/servers"
)

// BenchmarkChecks measures requests that are sent one at a time. The baseline is the open route. The routes take turns, so that
// other load on the machine affects them alike.
func BenchmarkChecks(b *testing.B) {
	const unlimited = `{requests: 2147483647, per: Second, scope: Gateway}`
	b.ReportMetric(0, "ns/op")
	r := newRig(b)
	provider := startProvider(b, []string{r.origin()})
	authorizer := serveBothVersions(b, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })
	sections := map[string]string{
		"sha1":     `basicAuth: {secretRef: {name: sha1}}`,
		"bcrypt":   `basicAuth: {secretRef: {name: bcrypt}}`,
		"oidc":     provider.section(staffOnly),
		"limit":    `rateLimits: [` + unlimited + `]`,
		"external": fmt.Sprintf(`externalAuth: {protocol: HTTP, timeout: 2s, allowStatuses: [202], backendRef: {name: authorizer, port: %d}}`, podAddress(authorizer).Port()),
	}
	text := plainGateway + policyRoutes + httpRoute("open", "/open", "")
	for name, section := range sections {
		text += httpRoute(name, "/"+name, "") + policy(name, "{kind: HTTPRoute, name: "+name+"}", section)
	}
	c := provider.addTo(r.cluster(echo, text))
	c.Add(serviceAt("authorizer", authorizer))
	c.Add(secret("sha1", "auth", htpasswd))
	c.Add(secret("bcrypt", "auth", passwordLine(b, "htpasswd", "-nbB", "-C", "10", "ann", "password")))
	r.serve(c)
	browser := cookieClient(b, nil)
	requests := map[string][]string{
		"open":     {"/open"},
		"sha1":     {"/sha1", basic("ann:password")},
		"bcrypt":   {"/bcrypt", basic("ann:password")},
		"session":  {"/oidc", "Host: app.test", cookieHeader(browser, servers.SignIn(b, browser, r.origin()+"/oidc", "ann"))},
		"bearer":   {"/oidc", "Authorization: Bearer " + provider.idToken(b, r.origin(), "ann")},
		"limit":    {"/limit"},
		"external": {"/external"},
	}
	measure := func(phase string, samples int, names ...string) {
		took := map[string][]time.Duration{}
		for range samples {
			for _, name := range names {
				began := time.Now()
				r.want(200, requests[name][0], requests[name][1:]...)
				took[name] = append(took[name], time.Since(began))
			}
		}
		for name, durations := range took {
			figures.Quantiles(b, phase+"-"+name, durations)
		}
	}
	measure("quiet", 3000, "open", "sha1", "bcrypt", "session", "bearer", "limit", "external")

	var stop atomic.Bool
	var flood sync.WaitGroup
	for client := range 8 {
		flood.Go(func() {
			for guess := 0; !stop.Load(); guess++ {
				r.want(401, "/bcrypt", basic(fmt.Sprint("ann:", client, "-", guess)))
			}
		})
	}
	measure("flood", 3000, "open", "bcrypt", "limit")
	stop.Store(true)
	flood.Wait()

	address := fmt.Sprint("127.0.0.1:", freePort(b))
	store := servers.Valkey(b, address)
	r.awaitFinding(useStore([]*rig{r}, v1alpha1.RateLimitStore{Address: address}), "")
	measure("store", 3000, "open", "limit")
	defer store.Freeze()()
	measure("frozen", 50, "open", "limit")
}
