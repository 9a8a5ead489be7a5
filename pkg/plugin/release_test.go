package plugin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func releaseServer(t *testing.T) *apiServer {
	const finalizers = "finalizers: [example.com/other, " + v1alpha1.FinalizerDNS + "]"
	return newAPIServer(t,
		"{kind: GatewayInstance, metadata: {name: a, uid: a, "+finalizers+"}, status: {dnsName: a.team.example.com}}",
		"{kind: GatewayInstance, metadata: {name: b, uid: b, namespace: other, "+finalizers+"}}",
		"{kind: GatewayInstance, metadata: {name: plain}}")
}

func TestRelease(t *testing.T) {
	lease := func(name, holder string, age time.Duration) string {
		return fmt.Sprintf("{kind: Lease, metadata: {name: %s, namespace: ops}, "+
			"spec: {holderIdentity: %q, leaseDurationSeconds: 600, renewTime: %q}}",
			name, holder, time.Now().Add(-age).Format(metav1.RFC3339Micro))
	}
	held := lease("gatehouse", "leader", 0)
	for name, c := range map[string]struct {
		args, stdin, lease, forbidden string
		wantReleased                  []string
		wantErr                       string
	}{
		"by name":                 {args: "a", stdin: "y\n", wantReleased: []string{"team/a"}},
		"one namespace":           {args: "--all -y", wantReleased: []string{"team/a"}},
		"all namespaces":          {args: "-A", stdin: "YES\n", wantReleased: []string{"team/a", "other/b"}},
		"no finalizer":            {args: "plain", lease: held},
		"no selection":            {args: "-y", wantErr: "specify either"},
		"names and --all":         {args: "a --all -y", wantErr: "specify either"},
		"an unknown name":         {args: "a missing -y", wantErr: `named "missing"`},
		"not confirmed":           {args: "a", stdin: "\n", wantErr: "nothing was released"},
		"an operator runs":        {args: "a -y", lease: held, wantErr: "an operator runs in ops"},
		"forced":                  {args: "a -y --force", lease: held, wantReleased: []string{"team/a"}},
		"another operator runs":   {args: "a -y --operator-namespace=old", lease: held, wantReleased: []string{"team/a"}},
		"the Lease has expired":   {args: "a -y", lease: lease("gatehouse", "leader", time.Hour), wantReleased: []string{"team/a"}},
		"the Lease was released":  {args: "a -y", lease: lease("gatehouse", "", 0), wantReleased: []string{"team/a"}},
		"another program's Lease": {args: "a -y", lease: lease("scheduler", "leader", 0), wantReleased: []string{"team/a"}},
		"Leases are unreadable":   {args: "a -y", forbidden: "list leases", wantErr: "use --force"},
		"the patch fails":         {args: "a -y", forbidden: "patch gatewayinstances", wantErr: "releasing team/a: "},
	} {
		t.Run(name, func(t *testing.T) {
			server := releaseServer(t)
			server.stdin = c.stdin
			server.failures = map[string]int{c.forbidden: http.StatusForbidden}
			if c.lease != "" {
				server.put(c.lease)
			}

			result := server.run(strings.Fields("release " + c.args)...)

			result.wantError(c.wantErr)
			for _, key := range []string{"team/a", "other/b"} {
				want := []string{"example.com/other", v1alpha1.FinalizerDNS}
				if slices.Contains(c.wantReleased, key) {
					want = want[:1]
					result.wantOutputContains(key + " released\n")
				}
				namespace, name, _ := strings.Cut(key, "/")
				if got := server.instance(namespace, name).GetFinalizers(); !slices.Equal(got, want) {
					t.Errorf("%s has the finalizers %v, want %v", key, got, want)
				}
			}
		})
	}
}

func TestReleaseListsRecordsLeftBehind(t *testing.T) {
	result := releaseServer(t).run("release", "-A", "-y", "-o", "yaml")
	result.wantOutput(`- name: a
  namespace: team
  records:
  - a.team.example.com
  - _gatehouse.a.team.example.com
- name: b
  namespace: other
  records:
  - b.other.<zone>
  - _gatehouse.b.other.<zone>
`)
	if want := "a.team.example.com and _gatehouse.a.team.example.com"; !strings.Contains(result.stderr, want) {
		t.Errorf("no %q in\n%s", want, result.stderr)
	}
}
