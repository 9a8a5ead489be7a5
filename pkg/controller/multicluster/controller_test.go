package multicluster

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

type source = v1alpha1.MultiClusterGateway

func TestScenarios(t *testing.T) {
	for name, test := range map[string]func(*fixture){
		"neither a resync nor a new leader writes": func(f *fixture) {
			f.takeWrites()
			f.advance(11 * time.Minute)
			f.start()
			if writes := f.takeWrites(); len(writes) > 0 || len(f.source().Status.DNS.Addresses) != 3 {
				f.t.Errorf("the writes are %v, and the name is %v", writes, f.source().Status.DNS)
			}
		},
		"a change reaches every member": func(f *fixture) {
			f.edit(setMessage("two"))
			f.want("two two two", "a b c", "Ready True")
			if generation := f.source().Status.Members[2].AppliedGeneration; generation != 2 {
				f.t.Errorf("the applied generation is %d", generation)
			}
		},
		"a bad change stops at the first member, even if that then fails": func(f *fixture) {
			f.edit(setMessage(brokenMessage))
			f.want("broken one one", "a b c", "Ready False RolloutStopped", "a/Programmed False Rejected", "b/Synced False RolloutStopped")
			f.setReachable("a", errDown)
			f.start()
			f.members["b"].Delete("gatewayinstances", "ns/edge")
			f.advance(10 * time.Second)
			f.want("broken one one", "a b c", "Ready False RolloutStopped")
			f.setReachable("a", nil)
			f.edit(setMessage("fixed"))
			f.want("fixed fixed fixed", "a b c", "Ready True")
		},
		"a refused write stops a change": func(f *fixture) {
			f.members["b"].Fail("update gatewayinstances", apierrors.NewBadRequest("refused"))
			f.edit(setMessage("two"))
			f.want("two one one", "a b c", "Ready False RolloutStopped", "b/Synced False WriteFailed")
			f.members["b"].Fail("update gatewayinstances", nil)
			f.advance(10 * time.Second)
			f.want("two two two", "a b c", "Ready True")
		},
		"an unreachable member stays in DNS, is skipped and catches up": func(f *fixture) {
			f.setReachable("a", errDown)
			f.edit(setMessage("two"))
			f.want("one two two", "a b c", "Ready Unknown Unreachable", "a/Programmed Unknown", "a/Synced Unknown", "a/Healthy True")
			if since := time.Since(f.source().Status.Members[0].LastReachedTime.Time); since < 20*time.Second || since > 24*time.Second {
				f.t.Errorf("the member was last reached %s ago", since)
			}
			f.setReachable("a", nil)
			f.want("two two two", "a b c", "Ready True")
		},
		"edited and deleted shadows are restored": func(f *fixture) {
			fakeapi.Edit(f.members["a"], "ns/edge", func(i *v1alpha1.GatewayInstance) { i.Spec.Message = new("edited") })
			fakeapi.Edit(f.members["b"], "ns/edge", func(g *gatewayv1.Gateway) { g.Labels = nil; g.Spec.Listeners = nil })
			f.members["c"].Delete("gateways", "ns/edge")
			f.advance(10 * time.Second)
			f.want("one one one", "a b c", "Ready True")
			if gateway := fakeapi.Get[*gatewayv1.Gateway](f.members["b"], "ns/edge"); len(gateway.Spec.Listeners) != 1 {
				f.t.Errorf("the Gateway is %v", gateway)
			}
		},
		"the defaults of a member's class are no edit": func(f *fixture) {
			fakeapi.Edit(f.members["a"], "ns/edge", func(i *v1alpha1.GatewayInstance) {
				i.Annotations[v1alpha1.AnnotationClassDefaults] = `{"service":{"type":"NodePort"}}`
				i.Spec.Service.Type = "NodePort"
			})
			f.edit(func(s *source) { s.Spec.Members = []v1alpha1.MemberSettings{{Name: "a", Replicas: new(int32(3))}} })
			if spec := f.instance("a").Spec; spec.Service.Type != "NodePort" || *spec.Replicas != 3 || f.instance("b").Spec.Replicas != nil {
				f.t.Errorf("the spec is %+v", spec)
			}
		},
		"dead proxies leave DNS, but never the last": func(f *fixture) {
			f.setProxiesDead(true, "a")
			f.want("one one one", "b c", "Ready False ProbeFails", "a/Programmed True")
			f.setProxiesDead(true, "b")
			f.setProxiesDead(true, "c")
			f.want("one one one", "a b c", "Registered False ProbeFails")
			f.takeWrites()
			f.start()
			if writes := f.takeWrites(); len(writes) > 0 {
				f.t.Errorf("a new leader has written %v", writes)
			}
			f.setProxiesDead(false, "a")
			f.want("one one one", "a", "Registered True")
		},
		"a drain waits for the TTL, and can be undone": func(f *fixture) {
			f.edit(drain("a"))
			f.want("one one one", "b c", "a/Synced False Draining")
			f.edit(drain("b"))
			f.advance(ttl)
			f.want("one - one", "a c", "Ready True", "b/Synced True Drained")
		},
		"the last member is not drained": func(f *fixture) {
			f.setProxiesDead(true, "c")
			f.edit(drain("a", "b"))
			f.advance(ttl)
			f.want("one one one", "a b", "Ready False LastMember")
			f.setProxiesDead(false, "c")
			f.advance(2 * ttl)
			f.want("- - one", "c", "Ready True")
		},
		"nothing is deleted while DNS fails": func(f *fixture) {
			f.locked(func() { f.dnsErr = errDown })
			f.edit(drain("a"))
			f.advance(2 * ttl)
			f.want("one one one", "a b c", "Registered False RegistryFailed")
			f.edit(markDeleted)
			f.advance(2 * ttl)
			f.want("one one one", "a b c", "Ready False Deleting: The DNS name cannot be removed")
		},
		"the platform team and the selector remove members": func(f *fixture) {
			f.putSecret("a", "other, another", kubeconfigOf("a"))
			f.edit(func(s *source) {
				s.Spec.MemberSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "name", Operator: "NotIn", Values: []string{"b"}}}
			})
			f.advance(ttl)
			f.want("- - one", "c", "Ready True", "a/Synced absent")
			f.putSecret("a", "*", kubeconfigOf("a"))
			f.advance(10 * time.Second)
			f.edit(func(s *source) { s.Spec.MemberSelector.MatchExpressions[0].Operator = "Mistyped" })
			f.advance(ttl)
			f.want("one - one", "a c", "Ready False Invalid")
		},
		"a member that dies during a write is skipped": func(f *fixture) {
			f.members["a"].Fail("update gatewayinstances", errDown)
			f.edit(setMessage("two"))
			f.setReachable("a", errDown)
			f.want("one two two", "a b c")
		},
		"draining the member on which a change failed does not pass it on": func(f *fixture) {
			f.edit(setMessage(brokenMessage))
			f.edit(drain("a"))
			f.advance(ttl)
			f.want("- one one", "b c", "Ready False RolloutStopped")
			f.edit(func(s *source) { s.Annotations = map[string]string{v1alpha1.AnnotationAbandonMembers: "a"} })
			f.want("- broken one", "b c")
		},
		"a drain is cancelled if the others fail": func(f *fixture) {
			f.edit(drain("a"))
			f.setProxiesDead(true, "b", "c")
			f.advance(2 * ttl)
			f.want("one one one", "a", "a/Synced False LastMember")
		},
		"a pause does not keep a revoked member": func(f *fixture) {
			f.edit(func(s *source) { s.Spec.Paused = true })
			f.putSecret("a", "", kubeconfigOf("a"))
			f.advance(2 * ttl)
			f.want("- one one", "b c")
		},
		"a pause does not keep a member without a Secret in DNS": func(f *fixture) {
			f.edit(func(s *source) { s.Spec.Paused = true })
			f.hub.Delete("secrets", "system/a")
			f.advance(10 * time.Second)
			f.want("one one one", "b c")
		},
		"a renamed member keeps its shadows": func(f *fixture) {
			f.putSecret("renamed", "ns", kubeconfigOf("a"))
			f.advance(15 * time.Second)
			f.putSecret("a", "", kubeconfigOf("a"))
			f.advance(3 * ttl)
			f.want("one one one", "a b c", "Ready True", "a/Synced absent")
		},
		"a refusal is reported after a transient failure": func(f *fixture) {
			f.members["b"].Fail("update gatewayinstances", apierrors.NewInternalError(errDown))
			f.edit(setMessage("two"))
			f.members["b"].Fail("update gatewayinstances", apierrors.NewBadRequest("refused"))
			f.advance(10 * time.Second)
			f.want("two one one", "a b c", "Ready False RolloutStopped")
		},
		"a member that refuses deletions can be abandoned": func(f *fixture) {
			f.members["a"].Fail("delete gatewayinstances", errDown)
			f.edit(func(s *source) {
				markDeleted(s)
				s.Annotations = map[string]string{v1alpha1.AnnotationAbandonMembers: "a"}
			})
			f.want("one one one", "", "Ready False Deleting")
			f.advance(ttl)
			f.members["a"].Fail("delete gatewayinstances", nil)
			f.advance(5 * time.Second)
			f.wantGone()
		},
		"settings for a member that is not selected are reported": func(f *fixture) {
			f.edit(drain("typo"))
			f.want("one one one", "a b c", "Ready True Ready: Every member serves the current spec. spec.members lists typo, which is not selected")
		},
		"credentials can change": func(f *fixture) {
			f.advance(time.Minute)
			f.putSecret("a", "ns", "{users: [{name: u, user: {exec: {command: sh}}}]}")
			f.advance(5 * time.Second)
			if ago := time.Since(f.source().Status.Members[0].LastReachedTime.Time); ago > 10*time.Second {
				f.t.Errorf("the member was last reached %s ago", ago)
			}
			f.want("one one one", "a b c", "a/Reachable False Unreachable: The member cannot be reached: the entry kubeconfig")
			f.putSecret("a", "ns", kubeconfigOf("a")+" ")
			f.advance(5 * time.Second)
			f.want("one one one", "a b c", "Ready True")
		},
		"a pause holds changes, but neither the probes nor deletion": func(f *fixture) {
			f.edit(func(s *source) { s.Spec.Paused = true; setMessage("two")(s); drain("a")(s) })
			f.setProxiesDead(true, "b")
			f.advance(ttl)
			f.want("one one one", "a c", "Ready False Paused")
			f.edit(markDeleted)
			f.advance(ttl)
			f.wantGone()
		},
		"deletion waits for an unreachable member until it is abandoned": func(f *fixture) {
			f.setReachable("b", errDown)
			f.edit(markDeleted)
			f.advance(2 * ttl)
			f.want("- one -", "", "Ready False Deleting: Member b: The member's shadows cannot be deleted")
			f.edit(func(s *source) { s.Annotations = map[string]string{v1alpha1.AnnotationAbandonMembers: "b"} })
			f.start()
			f.setReachable("b", nil)
			f.wantGone()
		},
	} {
		t.Run(name, func(t *testing.T) { serving(t, test) })
	}
}

func (f *fixture) wantGone() {
	f.t.Helper()
	f.want("- - -", "")
	if source := f.source(); source != nil {
		f.t.Errorf("the source remains, with %+v", source.Status)
	}
}

func TestAnObjectThatIsNoShadowIsNeverTouched(t *testing.T) {
	run(t, func(f *fixture) {
		f.members["a"].Apply(`{kind: Gateway, metadata: {name: edge, labels: {gatehouse.dev/hub: another}}}`)
		f.hub.Apply(edge)
		f.start()
		f.edit(setMessage("two"))
		f.want("half two two", "b c", "Ready False NameConflict", "a/Synced False NameConflict: Gateway ns/edge exists")
		f.edit(markDeleted)
		f.advance(ttl)
		if writes := f.members["a"].TakeWrites(); len(writes) > 0 || f.source() != nil {
			t.Errorf("the member got %v, or the source remains", writes)
		}
	})
}

// The fixture checks throughout that no address is deleted too early, and that members change one at a time.
func TestTheLeaderMayDieAfterAnyWrite(t *testing.T) {
	steps := []struct {
		change          func(*fixture)
		messages, inDNS string
	}{
		{func(f *fixture) { f.hub.Apply(edge) }, "one one one", "a b c"},
		{func(f *fixture) { fakeapi.Edit(f.hub, "ns/edge", setMessage(brokenMessage)) }, "broken one one", "a b c"},
		{func(f *fixture) { fakeapi.Edit(f.hub, "ns/edge", setMessage("two")) }, "two two two", "a b c"},
		{func(f *fixture) { fakeapi.Edit(f.hub, "ns/edge", drain("b")) }, "two - two", "a c"},
		{func(f *fixture) { fakeapi.Edit(f.hub, "ns/edge", markDeleted) }, "- - -", ""},
	}
	for writes, died := 0, true; died && !t.Failed(); writes++ {
		died = false
		run(t, func(f *fixture) {
			f.start()
			for _, step := range steps {
				f.locked(func() { f.writesLeft = writes })
				step.change(f)
				f.advance(ttl + 10*time.Second)
				f.locked(func() { died = died || f.writesLeft == 0 })
				f.start()
				f.advance(ttl)
				f.want(step.messages, step.inDNS)
			}
			f.wantGone()
		})
		if t.Failed() {
			t.Logf("the leader died after %d writes", writes)
		}
	}
}

func TestKubeconfigsThatAreRefused(t *testing.T) {
	for kubeconfig, want := range map[string]string{
		"users: [{name: u, user: {exec: {command: sh}}}]":                 "exec",
		"users: [{name: u, user: {auth-provider: {name: oidc}}}]":         "auth-provider",
		"users: [{name: u, user: {tokenFile: /token}}]":                   "names a file",
		"users: [{name: u, user: {client-key: /key}}]":                    "names a file",
		"users: [{name: u, user: {client-certificate: /certificate}}]":    "names a file",
		"clusters: [{name: c, cluster: {certificate-authority: /roots}}]": "names a file",
		"secret token": "not a kubeconfig",
		"":             "empty",
	} {
		if _, err := parseKubeconfig([]byte(kubeconfig)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %s", kubeconfig, err, want)
		}
	}
	config, err := parseKubeconfig([]byte(kubeconfigOf("a")))
	if err == nil {
		_, err = newMemberClients(config)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestSendProbe(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "www.test" || r.URL.Path != "/up" {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	for scheme, server := range map[string]*httptest.Server{"HTTP": httptest.NewServer(handler), "HTTPS": httptest.NewTLSServer(handler)} {
		send := func(path v1alpha1.Path) error {
			port := int32(server.Listener.Addr().(*net.TCPAddr).Port)
			return sendProbe(t.Context(), target{HealthProbe: v1alpha1.HealthProbe{Scheme: scheme, Port: port, Host: "www.test", Path: path}, address: "127.0.0.1"})
		}
		up, down := send("/up"), send("/down")
		server.Close()
		if up != nil || fmt.Sprint(down) != "the status is 404" || send("/up") == nil {
			t.Errorf("%s gives %v and %v", scheme, up, down)
		}
	}
}
