//go:build envoy

package envoy_test

import (
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gatehouse.dev/gatehouse/pkg/agent"
	"gatehouse.dev/gatehouse/test/wait"
)

// passwordLine returns what htpasswd or openssl prints.
func passwordLine(t testing.TB, program string, args ...string) string {
	return strings.TrimSpace(string(must(exec.CommandContext(t.Context(), program, args...).Output()))) + "\n"
}

func TestPasswordFilesAsToolsWriteThem(t *testing.T) {
	const password = "pä:ss w$rd"
	var file string
	var users []string
	for _, flags := range []string{"-B", "-B -C 7", "-m", "-2", "-5", "-5 -r 6000", "-s"} {
		users = append(users, "htpasswd"+strings.ReplaceAll(flags, " ", ""))
		file += passwordLine(t, "htpasswd", append(strings.Fields("-nb "+flags), users[len(users)-1], password)...)
	}
	for _, flags := range []string{"-1", "-apr1", "-5", "-6", "-6 -salt s@l+"} {
		users = append(users, "Jürgen "+flags)
		file += users[len(users)-1] + ":" + passwordLine(t, "openssl", append(strings.Fields("passwd "+flags), password)...)
	}
	r, c := withPolicies(t,
		policy("p", onRuleA, `basicAuth: {secretRef: {name: users}, userHeader: X-User, realm: "Staff 100%"}`)+
			policy("q", onShop, `basicAuth: {secretRef: {name: sha}}`),
		secret("users", ".htpasswd", strings.ReplaceAll(file, "\n", "\r\n")), secret("sha", "auth", htpasswd))
	for _, user := range users {
		for range 2 { // The second answer is a remembered one.
			r.wantBackendHeader(r.want(200, "/a", basic(user+":"+password), "X-User: root"), "X-User", user)
			r.want(401, "/a", basic(user+":wrong"))
		}
	}
	r.want(200, "/a", strings.Replace(basic(users[0]+":"+password), "Basic", "basic", 1))
	for _, credentials := range []string{basic("unknown:" + password), basic(":" + password), basic(users[0]), "Authorization: Basic !", "Authorization: Bearer x"} {
		r.want(401, "/a", credentials)
	}
	for path, want := range map[string]string{"/a/x": `Basic realm="Staff 100%"`, "/b/y": `Basic realm="Restricted"`} {
		if got := r.want(401, path).header.Get("WWW-Authenticate"); got != want {
			t.Errorf("%s has the challenge %q, want %q", path, got, want)
		}
	}
	var dump strings.Builder
	if err := agent.PrintConfig(t.Context(), r.socketDir, &dump); err != nil || strings.Contains(dump.String()+r.log.String(), "$apr1$") {
		t.Errorf("a hash is in the dump or the log, or the dump failed: %v", err)
	}

	t.Log("a remembered password ends with its hash")
	c.Add(secret("users", ".htpasswd", passwordLine(t, "htpasswd", "-nbB", users[0], "new")))
	r.publish(snapshotOf(c))
	r.want(401, "/a", basic(users[0]+":"+password))
	r.want(401, "/a", basic(users[2]+":"+password))
	r.want(200, "/a", basic(users[0]+":new"))
}

func TestAFloodOfWrongPasswordsLocksNobodyOut(t *testing.T) {
	file := passwordLine(t, "htpasswd", "-nbB", "-C", "6", "ann", "password") + passwordLine(t, "htpasswd", "-nbB", "-C", "6", "bob", "password")
	r, _ := withPolicies(t, policy("p", onShop, `basicAuth: {secretRef: {name: users}}`)+policy("lb", onGateway, `clientAddress: {trustedHops: 1}`)+
		limitsOn("other", oneForAll), secret("users", "auth", file))
	r.want(200, "/a", basic("ann:password"))

	var guesses, busy atomic.Int64
	var stop atomic.Bool
	var flood sync.WaitGroup
	defer flood.Wait()
	defer stop.Store(true)
	for range 16 {
		flood.Go(func() {
			for !stop.Load() && guesses.Load() < 100_000 {
				switch got := r.send("/a", nil, basic(fmt.Sprint("ann:", guesses.Add(1))), "X-Forwarded-For: 192.0.2.1"); got.status {
				case 429:
					busy.Add(1)
				case 200:
					t.Error("a wrong password has passed")
				}
			}
		})
	}
	wait.For(t, func() error { return wait.That(busy.Load() > 0, "the flood has not filled its share of the queue") })
	r.want(200, "/a", basic("ann:password"), "X-Forwarded-For: 192.0.2.1")
	r.want(200, "/a", basic("bob:password"), "X-Forwarded-For: 192.0.2.2")
	r.want(200, "/other")
	r.wantRefusal("/other")
}
