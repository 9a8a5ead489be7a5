package proxyconfig

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

// A crashFixture runs scripts against an instance whose pods "a" and "b" have survived the route /old.
type crashFixture struct {
	*fixture
	proxies map[string]*fakeproxy.Proxy
	exits   int
}

func (f *crashFixture) pod(name string) *Pod {
	return &f.in.Pods[slices.IndexFunc(f.in.Pods, func(pod Pod) bool { return pod.Name == name })]
}

// do runs one step, which is a verb and its arguments. Time passes before each, so that the steps have an order.
func (f *crashFixture) do(step string) {
	f.t.Helper()
	f.advance(time.Millisecond)
	verb, argument, _ := strings.Cut(step, " ")
	switch verb {
	case "routes":
		var routes []model.Route
		for name := range strings.FieldsSeq(argument) {
			routes = append(routes, route(name))
		}
		f.in.Source = sourceWith(routes...)
	case "start":
		f.proxies[argument] = f.connect(argument)
	case "stall":
		f.proxies[argument].Stall()
	case "disconnect":
		f.proxies[argument].Disconnect()
	case "kill":
		f.do("disconnect " + argument)
		f.exits++
		f.pod(argument).LastExit = Exit{ContainerID: fmt.Sprint(f.exits), Reason: "OOMKilled", Code: 137}
	case "terminate":
		f.pod(argument).Terminating = true
	case "remove":
		f.do("disconnect " + argument)
		f.in.Pods = slices.DeleteFunc(f.in.Pods, func(pod Pod) bool { return pod.Name == argument })
	case "add-unschedulable":
		f.in.Pods = append(f.in.Pods, Pod{Name: argument, CannotStart: true})
	case "add-larger":
		f.in.Pods = append(f.in.Pods, Pod{Name: argument, TemplateHash: "more-memory", Ready: true})
	case "wait":
		f.survive()
	case "failover":
		f.newLeader()
	case "move-outside":
		f.options.OutsideCluster = true
		f.newLeader()
	case "pause":
		f.in.Hold = ReasonPaused
	case "resume":
		f.in.Hold = ""
	default:
		f.t.Fatalf("unknown step %q", step)
	}
	f.sync()
}

func TestCrashes(t *testing.T) {
	const (
		oldRoutes = "/old"
		newRoutes = "/new /old"
		suspected = "routes old new, kill a, kill b, start a, start b"
		rejected  = suspected + ", kill a, start a"
	)
	for name, c := range map[string]struct {
		script string
		// reason is empty for Applied. served is by pod.
		reason Reason
		served map[string]string
		saved  string
		// crash is the pod in status.crash.
		crash string
	}{
		"the first pod to die is the canary": {
			script: suspected,
			reason: ReasonAwaitingCanary, served: map[string]string{"a": newRoutes, "b": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"its second death is a rejection": {
			script: rejected + ", start c, wait, wait",
			reason: ReasonRejected, served: map[string]string{"a": oldRoutes, "b": oldRoutes, "c": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"a busy Envoy dies long after it has lost its stream": {
			script: "remove b, stall a, routes old new, disconnect a, wait, wait, kill a, start a, disconnect a, wait, wait, kill a, start a",
			reason: ReasonRejected, served: map[string]string{"a": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"a proxy that is still loading is rolled back too": {
			script: "stall b, routes old new, kill a, start a, kill a, start a, kill b, start b",
			reason: ReasonRejected, served: map[string]string{"a": oldRoutes, "b": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"the rollback goes to the last survived configuration": {
			script: "routes old kept, wait, routes old kept brief, routes old kept brief new, kill a, kill b, start a, kill a, start a",
			reason: ReasonRejected, served: map[string]string{"a": "/kept /old"}, saved: "/kept /old", crash: "a",
		},
		"a deleted route does not come back": {
			script: "routes new, kill a, kill b, start b",
			reason: ReasonAwaitingCanary, served: map[string]string{"b": ""}, saved: "", crash: "a",
		},
		"constant changes kill only the canary": {
			script: suspected + ", routes old new 1, kill a, routes old new 2, start a, kill a, routes old new 3, wait",
			reason: ReasonAwaitingCanary, served: map[string]string{"b": oldRoutes}, saved: oldRoutes, crash: "a",
		},

		"deaths on a survived configuration": {
			script: "kill a, kill b, start a, kill a, start a, start b",
			served: map[string]string{"a": oldRoutes, "b": oldRoutes}, saved: oldRoutes,
		},
		"deaths on a configuration that the last leader saved": {
			script: "failover, start a, kill a, start a, kill a, start a, start b",
			served: map[string]string{"a": oldRoutes}, saved: oldRoutes,
		},
		"a death before the change": {
			script: "kill a, routes old new, start a, disconnect a, start a",
			served: map[string]string{"a": newRoutes, "b": newRoutes}, saved: oldRoutes,
		},
		"a deleted pod": {
			script: "routes old new, terminate a, kill a, remove a, start c",
			served: map[string]string{"b": newRoutes, "c": newRoutes}, saved: oldRoutes,
		},
		"one death takes nothing from a running proxy": {
			script: "routes old new, kill a, start a, routes old new next",
			served: map[string]string{"a": "/new /next /old", "b": "/new /next /old"}, saved: oldRoutes, crash: "a",
		},
		"all pods die once": {
			script: suspected + ", wait",
			served: map[string]string{"a": newRoutes, "b": newRoutes}, saved: newRoutes,
		},
		"one pod keeps dying while another survives": {
			script: "routes old new, kill a, start a, kill a, start a, wait, kill a, start a",
			served: map[string]string{"a": newRoutes, "b": newRoutes}, saved: newRoutes,
		},
		"a late report of a death does not reject the remedy": {
			script: suspected + ", disconnect a, routes old fixed, kill a, start a, wait",
			served: map[string]string{"a": "/fixed /old", "b": "/fixed /old"}, saved: "/fixed /old",
		},

		"a new leader keeps the rejection": {
			script: rejected + ", failover, start a, start b, wait",
			reason: ReasonRejected, served: map[string]string{"a": oldRoutes, "b": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"a new leader keeps the canary": {
			script: suspected + ", failover, start a, start b",
			reason: ReasonAwaitingCanary, served: map[string]string{"a": newRoutes, "b": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"a new leader finishes the verdict": {
			script: suspected + ", failover, start a, kill a, start a",
			reason: ReasonRejected, served: map[string]string{"a": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"after a pause and a failover, only the canary tries again": {
			script: rejected + ", pause, failover, start a, start b, wait, resume",
			reason: ReasonAwaitingCanary, served: map[string]string{"a": newRoutes, "b": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"an operator outside the cluster has no canary": {
			script: rejected + ", move-outside, routes old fixed",
			reason: ReasonNotObserved, saved: "/fixed /old",
		},

		"a change goes to the canary first": {
			script: rejected + ", routes old fixed",
			reason: ReasonAwaitingCanary, served: map[string]string{"a": "/fixed /old", "b": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"a change that the canary survives goes to all": {
			script: rejected + ", routes old fixed, wait",
			served: map[string]string{"a": "/fixed /old", "b": "/fixed /old"}, saved: "/fixed /old",
		},
		"undoing the change needs no canary": {
			script: rejected + ", routes old",
			served: map[string]string{"a": oldRoutes, "b": oldRoutes}, saved: oldRoutes, crash: "a",
		},
		"the replacement of the canary takes over": {
			script: rejected + ", start c, add-unschedulable d, remove a, routes old fixed",
			reason: ReasonAwaitingCanary, served: map[string]string{"b": oldRoutes, "c": "/fixed /old"}, saved: oldRoutes, crash: "a",
		},
		"more memory tries again": {
			script: rejected + ", add-larger c, start c, remove a, remove b, wait",
			served: map[string]string{"c": newRoutes}, saved: newRoutes,
		},
		"more memory tries again after a rollout without a leader": {
			script: rejected + ", remove a, remove b, failover, add-larger c, start c, wait",
			served: map[string]string{"c": newRoutes}, saved: newRoutes,
		},
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, base *fixture) {
				f := &crashFixture{fixture: base, proxies: map[string]*fakeproxy.Proxy{}}
				for step := range strings.SplitSeq("routes old, start a, start b, wait, "+c.script, ", ") {
					f.do(step)
				}
				if f.result.State.Reason != c.reason {
					t.Errorf("the reason is %q, want %q", f.result.State.Reason, c.reason)
				}
				for pod, paths := range c.served {
					f.wantServed(f.proxies[pod], paths)
				}
				f.wantSaved(c.saved)
				if crash := f.result.Delivery.Crash; (crash == nil) != (c.crash == "") || crash != nil && crash.Pod != c.crash {
					t.Errorf("the crash is %+v, want that of pod %q", crash, c.crash)
				}
			})
		})
	}
}

func TestANewInstanceRollsBackToTheSavedConfiguration(t *testing.T) {
	runFixture(t, func(_ *testing.T, base *fixture) {
		f := &crashFixture{fixture: base, proxies: map[string]*fakeproxy.Proxy{}}
		for _, step := range []string{"routes old deleted", "start a", "routes old new", "kill a", "start a", "kill a", "start a"} {
			f.do(step)
		}
		f.wantState(Held, ReasonRejected)
		f.wantServed(f.proxies["a"], "/old")
		f.wantSaved("/old")
	})
}

func TestAFirstConfigurationThatKillsEnvoy(t *testing.T) {
	runFixture(t, func(t *testing.T, base *fixture) {
		f := &crashFixture{fixture: base, proxies: map[string]*fakeproxy.Proxy{}}
		for _, step := range []string{"routes new", "start a", "kill a", "start a", "kill a", "failover"} {
			f.do(step)
		}
		f.wantState(Held, ReasonRejected)
		d := f.result.Delivery
		want := v1alpha1.CrashStatus{ConfigVersion: d.Version, Pod: "a", PodTemplateHash: "template-1", Reason: "OOMKilled", ExitCode: 137}
		if *d.Crash != want || d.Rejection.RolledBack || !strings.Contains(d.Rejection.Message, "pod a with exit code 137 (OOMKilled). Raise") {
			t.Errorf("the crash is %+v, and the rejection is %+v", d.Crash, d.Rejection)
		}

		f.do("start a")
		f.do("wait")
		f.wantState(Applied, "")
	})
}

func TestProxiesThatWaitForTheCanaryLoseRevokedAccess(t *testing.T) {
	for name, c := range accessChanges {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(_ *testing.T, base *fixture) {
				f := &crashFixture{fixture: base, proxies: map[string]*fakeproxy.Proxy{"a": base.serving(route("a"), c.before)}}
				f.setRoutes(route("a"), route("new"), c.before)
				f.do("kill a")
				f.do("start b")
				f.setRoutes(append([]model.Route{route("a"), route("new")}, c.after...)...)
				f.wantServed(f.proxies["b"], c.paths)
				f.wantSaved(c.paths)
				f.wantClosedRules(c.closedRules)
			})
		})
	}
}
