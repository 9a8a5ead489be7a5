package proxyconfig

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
)

func TestAgentSettingsAreSavedOnlyIfNeededAndAreHeld(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		f.in.Replicas = 3
		apply := func(needs model.AgentNeeds) string {
			source := sourceWith(route("a"))
			source.Gateway.Agents = needs
			f.setSource(source)
			f.in.Stored.AgentSettings = f.result.AgentSettings
			return string(f.result.AgentSettings)
		}
		if got := apply(model.AgentNeeds{Authenticates: true}); got != "" || f.result.State.Agents.Store != nil {
			t.Errorf("passwords need the settings %s", got)
		}
		if got := apply(model.AgentNeeds{Providers: []proxypod.Provider{{Issuer: "https://a.test"}}}); got != `{"replicas":3}` {
			t.Errorf("a provider gives %s", got)
		}
		apply(model.AgentNeeds{SharesLimits: true, StoreProblem: "no Secret"})
		if store := f.result.State.Agents.Store; store == nil || store.Problem != "no Secret" {
			t.Errorf("the store is %+v", store)
		}

		first := apply(model.AgentNeeds{Store: &proxypod.Store{Address: "first:1"}})
		f.setHold(ReasonPaused)
		f.newLeader()
		if got := apply(model.AgentNeeds{Store: &proxypod.Store{Address: "second:1"}}); got != first || f.result.State.Agents.Store == nil {
			t.Errorf("a pause gives %s", got)
		}
		f.setHold("")
		if got := string(f.result.AgentSettings); !strings.Contains(got, "second:1") {
			t.Errorf("the resume gives %s", got)
		}
	})
}

func TestConditionsClaimOnlyWhatEveryReadyPodHasReported(t *testing.T) {
	pods := []Pod{{Name: "a", Ready: true}, {Name: "b", Ready: true}, {Name: "starting"}}
	good := proxypod.Report{Findings: []proxypod.Finding{{ID: "provider"}}}
	down := proxypod.Report{Findings: []proxypod.Finding{{ID: "provider", Problem: "refused"}}}
	wrongSecret := proxypod.Report{Findings: []proxypod.Finding{{ID: "provider"}, {ID: "client", Problem: "wrong secret"}}}
	stored := &metav1.Condition{Status: metav1.ConditionTrue, Reason: "Stored"}
	type reports = map[string]proxypod.Report
	var previous AgentState
	for _, c := range []struct {
		reports      reports
		old          []string
		reconnecting bool
		want         string
	}{
		{reports: reports{"a": good, "b": good, "starting": down}, want: "True Available"},
		{reports: reports{"a": good, "starting": good}, want: "Unknown Pending"},
		{reports: reports{"a": good}, reconnecting: true, want: "True Stored"},
		{reports: reports{"a": good, "b": down}, reconnecting: true, want: "False Unavailable Users cannot sign in: pod b reports: refused"},
		{reports: reports{"a": wrongSecret, "b": good}, want: "False Unavailable Users cannot sign in: pod a reports: wrong secret"},
		{reports: reports{"a": good}, old: []string{"b"}, want: "False AgentTooOld"},
	} {
		state := AgentState{Reconnecting: c.reconnecting}
		state.addReports(pods, c.old, c.reports)
		condition := state.ProviderCondition("provider", "client", stored)
		if got := fmt.Sprint(condition.Status, " ", condition.Reason, " ", condition.Message); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if _, needed := state.RolloutCondition(false, true, "gw", nil); needed != (len(c.old) > 0) {
			t.Errorf("%s: a rollout is needed: %t", c.want, needed)
		}
		if _, needed := state.RolloutCondition(false, false, "gw", stored); needed {
			t.Errorf("%s: a rollout is needed for nothing", c.want)
		}
		if state.Equal(previous) {
			t.Errorf("%s: the state equals the previous one", c.want)
		}
		previous = state
	}
}
