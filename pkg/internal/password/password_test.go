package password

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/authz"
)

// hashes are those of "password", as htpasswd and openssl passwd have written them.
var hashes = []string{
	"$2y$04$VYM4sJwhOXrURANB50Xl7O/MAf6xyNzitOp41.hof/H42forXF1/O",
	"$apr1$saltsalt$yAAkm4libquA.ZWLHbSBq/",
	"$1$salt$qJH7.N4xYta3aEG/dfqo/0",
	"$5$salt$Gcm6FsVtF/Qa77ZKD.iwsJlCVPY0XSMgLJL0Hnww/c1",
	"$6$rounds=1000$nObXtSjjZqp3KCB8$0PRE/sQWmcME86Yq7cYf4g7.tDAhkNAyTEOpO7SeDnIfzVINe8ipvQYYCqTxhdP8u2HtFYKBAUyK2vznvUbCl.",
	"{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=",
}

func TestCheckHashNamesTheCause(t *testing.T) {
	for hash, want := range map[string]string{
		"hunter2":       "not hashed with",
		"rl0uE2W6zJ9Yk": "not hashed with",
		"$2y$05$short":  "incomplete",
		strings.Replace(hashes[0], "$04$", "$15$", 1):         "the cost 15, which must be between 4 and 14",
		strings.Replace(hashes[4], "=1000$", "=1000001$", 1):  "between 1000 and 1000000",
		strings.Replace(hashes[3], "$salt$", "$rounds=9$", 1): "incomplete",
	} {
		if err := CheckHash(hash); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), hash) {
			t.Errorf("%s gives %v, want %q", hash, err, want)
		}
	}
}

// The library panics on some malformed hashes, which would let one tenant stop the agent.
func FuzzAcceptedHashesCanBeVerified(f *testing.F) {
	for _, hash := range hashes {
		f.Add(hash, "password")
	}
	f.Fuzz(func(t *testing.T, hash, password string) {
		parsed, err := parseHash(hash)
		isCheap := !strings.HasPrefix(hash, "$2") || strings.Contains(hash, "$04$")
		if err == nil && isCheap && len(password) <= maxPasswordBytes && parsed.MatchesPassword(password) && parsed.MatchesPassword("x"+password) {
			t.Error("two passwords match")
		}
	})
}

func request(hash, hashOwner, credentials string) *authz.Request {
	return &authz.Request{
		Header:    http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))}},
		Settings:  `{"namespace": "a", "realm": "Staff", "userHeader": "x-user"}`,
		Sensitive: hash,
		User:      base64.StdEncoding.EncodeToString([]byte(hashOwner)),
	}
}

func TestCheck(t *testing.T) {
	checker := NewChecker()
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		checker.Run(ctx)
	}()
	checkAll := func() {
		for _, hash := range hashes {
			decision, err := checker.Check(t.Context(), request(hash, "ann", "ann:password"))
			if err != nil || !decision.Allowed || decision.BackendHeader.Get("X-User") != "ann" {
				t.Errorf("%s gives %+v, %v", hash, decision, err)
			}
			// An unknown user is checked against another's hash, and must not pass with that one's password.
			for _, credentials := range []string{"ann:wrong", "bob:password", "ann", "ann:" + strings.Repeat("x", 257)} {
				decision, err := checker.Check(t.Context(), request(hash, "ann", credentials))
				if err != nil || decision.Allowed || decision.ClientHeader.Get("WWW-Authenticate") != `Basic realm="Staff"` {
					t.Errorf("%s with %.20s gives %+v, %v", hash, credentials, decision, err)
				}
			}
		}
	}
	checkAll()
	stop()
	<-stopped
	checkAll() // Nothing verifies any more, so these results are remembered ones.
}

// A testQueue runs jobs that take a second, and records their order.
type testQueue struct {
	*queue
	t     *testing.T
	order []string
	count byte
}

func (q *testQueue) add(namespace, client string) (*job, error) {
	q.count++
	return q.queue.add(&job{key: credentialsKey{q.count}, namespace: namespace, client: client, verify: func() bool {
		time.Sleep(time.Second)
		q.order = append(q.order, namespace+"/"+client)
		return false
	}})
}

func (q *testQueue) runFor(d time.Duration) {
	ctx, stop := context.WithTimeout(q.t.Context(), d)
	defer stop()
	q.run(ctx)
}

func TestAFloodUsesHalfACoreAndOthersGetTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &testQueue{queue: newQueue(), t: t}
		for i := range maxPerClient + 1 {
			if _, err := q.add("a", "flood"); errors.Is(err, errBusy) != (i == maxPerClient) {
				t.Fatalf("job %d gives %v", i, err)
			}
		}
		_, _ = q.add("a", "user")
		_, _ = q.add("b", "user")
		q.runFor(10*time.Second - time.Millisecond)
		if len(q.order) != 5 || !slices.Contains(q.order[:2], "b/user") || !slices.Contains(q.order[:3], "a/user") {
			t.Errorf("in 10 seconds these have run: %v", q.order)
		}
	})
}

func TestANamespaceHasALimitedNumberOfPlaces(t *testing.T) {
	q := &testQueue{queue: newQueue(), t: t}
	for i := range 250 {
		_, _ = q.add("a", fmt.Sprint(i))
	}
	if _, err := q.add("b", "user"); err != nil || len(q.jobs) != maxPerNamespace+1 {
		t.Errorf("%d jobs wait, and another namespace gets %v", len(q.jobs), err)
	}
}

func TestEqualCredentialsShareAJobAndAbandonedOnesAreSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &testQueue{queue: newQueue(), t: t}
		first, _ := q.add("a", "user")
		if shared, _ := q.queue.add(&job{key: first.key}); shared != first {
			t.Error("the credentials are verified twice")
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := q.await(ctx, &job{key: credentialsKey{9}, namespace: "a"}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		q.runFor(time.Minute)
		if len(q.order) != 1 || len(q.jobs)+len(q.tenants) > 0 {
			t.Errorf("%v have run, and %d jobs are left", q.order, len(q.jobs))
		}
	})
}

func TestAClientThatWaitsForEachRefusalStarvesNoOtherNamespace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &testQueue{queue: newQueue(), t: t}
		for i := range 3 {
			_, _ = q.add("b", fmt.Sprint(i))
		}
		ctx, stop := context.WithTimeout(t.Context(), 20*time.Second)
		defer stop()
		go func() {
			for i := byte(0); ctx.Err() == nil; i++ {
				_, _ = q.await(ctx, &job{key: credentialsKey{0, i}, namespace: "a", verify: func() bool {
					time.Sleep(time.Second)
					return false
				}})
			}
		}()
		q.run(ctx)
		if len(q.order) != 3 {
			t.Errorf("of the other namespace's 3 jobs, only these have run: %v", q.order)
		}
	})
}

func TestRequestsThatShareAJobAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue()
		ctx, stop := context.WithCancel(t.Context())
		for i := range 3 * maxRequestsPerNamespace {
			go func() {
				_, _ = q.await(ctx, &job{key: credentialsKey{byte(i % 12)}, namespace: "a", client: fmt.Sprint(i % 3)})
			}()
			synctest.Wait()
		}
		if waiting := q.requests[requestGroup{}]; waiting != maxRequestsPerNamespace/2 {
			t.Errorf("%d requests of three clients wait", waiting)
		}
		for i := range maxRequestsPerNamespace {
			go func() { _, _ = q.await(ctx, &job{namespace: "a", client: fmt.Sprint("new ", i)}) }()
			synctest.Wait()
		}
		if waiting := q.requests[requestGroup{}]; waiting != maxRequestsPerNamespace {
			t.Errorf("with other clients, %d requests wait", waiting)
		}
		stop()
		synctest.Wait()
		if len(q.requests) > 0 {
			t.Errorf("these counts are left: %v", q.requests)
		}
	})
}
