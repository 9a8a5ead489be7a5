//go:build envoy

package envoy_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/servers"
	"gatehouse.dev/gatehouse/test/wait"
)

// hundredEach refills one token in 36 seconds. A test that needs an exact count takes a new tenant for it.
const hundredEach = `{requests: 100, per: Hour, by: Header, header: X-Tenant, scope: Gateway}`

func startReplicas(t testing.TB, count int, policies string) (replicas []*rig) {
	for range count {
		r := newRig(t)
		r.serve(r.cluster(echoHeaders, plainGateway+policyRoutes+policies))
		replicas = append(replicas, r)
	}
	return replicas
}

// useStore translates the store as the operator does, gives it to the agents, and returns its ID in their reports.
func useStore(replicas []*rig, store v1alpha1.RateLimitStore, credentials ...string) string {
	c := objects.Parse(strings.Replace(strings.TrimSuffix(plainGateway, "\n---\n"), "$PORT", "80", 1))
	input := c.Load()
	if len(credentials) > 0 {
		store.SecretRef = &v1alpha1.SecretReference{Name: "store"}
		c.Add(secret("store", credentials...))
		input.Secrets[translate.RefTo(c.Objects[1]).NamespacedName] = translate.OfType[*corev1.Secret](c.Objects)[0]
	}
	input.UseRateLimitStoreOf(&v1alpha1.GatewayInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "ns"}, Spec: v1alpha1.GatewayInstanceSpec{RateLimitStore: &store}})
	settings := xds.AgentSettings{Replicas: len(replicas), Store: translate.Translate(input, nil, time.Now()).Agents.Store}
	for _, r := range replicas {
		r.follow(settings)
	}
	return settings.Store.ReportID()
}

// admitted sends each replica its number of requests, four at a time, and returns how many have passed.
func admitted(replicas []*rig, tenant string, requests ...int) int {
	var passed atomic.Int64
	var senders sync.WaitGroup
	for i, count := range requests {
		var left atomic.Int64
		left.Store(int64(count))
		for range 4 {
			senders.Go(func() {
				for left.Add(-1) >= 0 {
					switch got := replicas[i].send("/a", nil, "X-Tenant: "+tenant); got.status {
					case 200:
						passed.Add(1)
					case 429:
					default:
						replicas[i].t.Errorf("got %d %s", got.status, got.body)
					}
				}
			})
		}
	}
	senders.Wait()
	return int(passed.Load())
}

func wantAdmitted(t *testing.T, want int, replicas []*rig, tenant string, requests ...int) {
	t.Helper()
	if got := admitted(replicas, tenant, requests...); got != want {
		t.Errorf("of %v requests for %s, %d have passed, want %d", requests, tenant, got, want)
	}
}

func TestAStoreCountsExactly(t *testing.T) {
	t.Parallel()
	replicas := startReplicas(t, 3, limitsOn("shop", hundredEach))
	port := freePort(t)
	pair := certs.New("store", certs.Options{}, "localhost")
	file := writeKeyPair(t, pair)
	store := servers.Start(t, fmt.Sprint("127.0.0.1:", port), "valkey-server", "--bind", "127.0.0.1", "--port", "0", "--tls-port", fmt.Sprint(port),
		"--tls-cert-file", file, "--tls-key-file", file, "--tls-ca-cert-file", file, "--save", "",
		"--user", "default", "off", "--user", "proxies", "on", ">hunter2", "~gatehouse:*", "+evalsha", "+script|load", "+time", "+get", "+set")
	// The machine is busy with other tests, and a late reply would be counted by a replica alone.
	spec := v1alpha1.RateLimitStore{Address: fmt.Sprint("localhost:", port), Timeout: "250ms"}
	credentials := []string{"username", "proxies", "tls.crt", string(pair.Certificate), "tls.key", string(pair.Key)}
	trust := []string{"ca.crt", string(pair.Certificate)}

	replicas[0].awaitFinding(useStore(replicas, spec, slices.Concat(credentials, []string{"password", "hunter2"})...), "certificate")
	replicas[0].awaitFinding(useStore(replicas, spec, slices.Concat(credentials, trust, []string{"password", "wrong"})...), "WRONGPASS")
	id := useStore(replicas, spec, slices.Concat(credentials, trust, []string{"password", "hunter2\n"})...)
	for _, r := range replicas {
		r.awaitFinding(id, "")
	}
	wantAdmitted(t, 100, replicas, "even", 50, 50, 50)
	wantAdmitted(t, 100, replicas, "one replica", 150)
	wantAdmitted(t, 100, replicas, "uneven", 5, 120, 25)

	t.Log("a new agent goes on where the old one has stopped")
	wantAdmitted(t, 60, replicas, "rollout", 60)
	replicas[0].stopAgent()
	replicas[0].startAgent(&logBuffer{})
	wait.For(t, func() error {
		got := replicas[0].send("/a", nil, "X-Tenant: even")
		return wait.That(got.status == 429 && got.header.Get("X-Ratelimit-Limit") == "100", "the new agent does not count in the store")
	})
	wantAdmitted(t, 40, replicas, "rollout", 30, 30)

	t.Log("the store is killed under traffic, and each replica admits its share of what is left")
	wantAdmitted(t, 40, replicas, "killed", 40)
	var traffic sync.WaitGroup
	traffic.Go(func() {
		if got := admitted(replicas, "during", 200, 200, 200); got < 97 || got > 103 {
			t.Errorf("%d requests have passed while the store died", got)
		}
	})
	store.Kill()
	traffic.Wait()
	for _, r := range replicas {
		r.awaitFinding(id, "connection refused")
	}
	wantAdmitted(t, 20, replicas, "killed", 60)
	wantAdmitted(t, 99, replicas, "afterwards", 50, 50, 50)
	if text := replicas[0].log.String() + fmt.Sprint(replicas[0].gateway.Reports()); strings.Contains(text, "hunter2") {
		t.Error("the password is in a log or a report")
	}
}

func TestAFrozenStoreIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	replicas := startReplicas(t, 1, limitsOn("shop", hundredEach))
	r := replicas[0]
	address := fmt.Sprint("127.0.0.1:", freePort(t))
	store := servers.Valkey(t, address)
	id := useStore(slices.Repeat(replicas, 4), v1alpha1.RateLimitStore{Address: address})
	r.awaitFinding(id, "")
	thaw := store.Freeze()
	// Had a request waited 500 ms, Envoy would have counted it against the whole limit.
	wantAdmitted(t, 25, replicas, "frozen", 60)
	r.awaitFinding(id, "no response in time")
	thaw()
	r.awaitFinding(id, "")
}

func TestWithoutAStoreEachReplicaTakesItsShare(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	otherPort := freePort(t)
	gateway := strings.Replace(plainGateway, "HTTP}", fmt.Sprintf("HTTP}, {name: other, port: %d, protocol: HTTP}", otherPort), 1)
	r.mount("agent", []byte(`{"replicas": 4}`))
	r.serve(r.cluster(echoHeaders, gateway+policyRoutes+limitsOn("shop", hundredEach)+limitsOn("other", `{requests: 2, per: Hour, scope: Gateway}`)))
	replicas := []*rig{r}
	wantAdmitted(t, 25, replicas, "saved", 40)

	t.Log("all ports have one count, and a share is at least one request")
	r.want(200, "/other")
	if got := r.get(otherPort, "/other"); !strings.HasPrefix(got, "429") {
		t.Errorf("the other port responds with %.40q", got)
	}

	t.Log("after scaling, a replica admits its new share of what is left")
	wantAdmitted(t, 10, replicas, "scaled", 10)
	r.follow(xds.AgentSettings{Replicas: 2})
	tenant := 0
	wait.For(t, func() error {
		tenant++
		remaining := r.send("/a", nil, fmt.Sprint("X-Tenant: ", tenant)).header.Get("X-Ratelimit-Remaining")
		return wait.That(remaining == "98", "%s requests remain", remaining)
	})
	wantAdmitted(t, 30, replicas, "scaled", 40)
}

func TestRateLimitHeaders(t *testing.T) {
	r, _ := withPolicies(t, limitsOn("shop", `{requests: 3, per: Hour, by: ClientAddress}`, `{requests: 2, per: Hour, by: Header, header: X-Tenant, scope: Gateway}`))
	for _, step := range []struct {
		tenant string
		status int
		// want has the limit, the remaining requests, and the minutes until the reset.
		want string
	}{
		{tenant: "a", status: 200, want: "[2] [1] 30"},
		{tenant: "b", status: 200, want: "[2] [1] 30"},
		{tenant: "c", status: 200, want: "[3] [0] 60"},
		{tenant: "d", status: 429, want: "[3] [0] 60"},
	} {
		header := r.want(step.status, "/a", "X-Tenant: "+step.tenant).header
		reset := must(time.ParseDuration(header.Get("X-Ratelimit-Reset") + "s")).Round(time.Minute)
		if got := fmt.Sprint(header["X-Ratelimit-Limit"], header["X-Ratelimit-Remaining"], reset.Minutes()); got != step.want {
			t.Errorf("%s: got %s, want %s", step.tenant, got, step.want)
		}
	}
	if header := r.want(200, "/other").header; header.Get("X-Ratelimit-Limit") != "" {
		t.Errorf("a route without a limit has %v", header)
	}
}
