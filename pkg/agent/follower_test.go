package agent

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/sessionkey"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestTheAgentFollowsItsSettingsAndReports(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	p.config.Listen = "127.0.0.1:0"
	p.config.Pod = "pod"
	p.admin.stats = func() map[string]int { return nil }
	gateway := xds.NewProxyGroup(newSnapshot(t, "first"), xds.History{}, noopObserver{})
	p.operator.Add(identity, gateway)
	store := &proxypod.Store{Address: listen(t, "tcp", "127.0.0.1:0").Addr().String()}
	gateway.SetAgentSettings(proxypod.AgentSettings{Store: store})
	p.mount(proxypod.AgentKey, []byte("damaged"))

	ctx, terminate := context.WithCancel(t.Context())
	defer terminate()
	result := make(chan error, 1)
	go func() { result <- Run(ctx, p.config) }()
	awaitReport := func(id, problem string) {
		t.Helper()
		wait.Within(t, testTimeout, func() error {
			findings := gateway.Reports()["pod"].Findings
			return wait.That(len(findings) == 1 && findings[0].ID == id && strings.Contains(findings[0].Problem, problem), "the agent reports %+v", findings)
		})
	}
	awaitReport(store.ReportID(), "never dial 127.0.0.1")
	provider := proxypod.Provider{Issuer: "https://" + store.Address, CA: "none"}
	gateway.SetAgentSettings(proxypod.AgentSettings{Providers: []proxypod.Provider{provider}})
	awaitReport(provider.ReportID(), "not a public host")

	t.Log("a new leader gets the same report")
	p.operator.Remove(identity)
	gateway = xds.NewProxyGroup(newSnapshot(t, "first"), xds.History{}, noopObserver{})
	p.operator.Add(identity, gateway)
	awaitReport(provider.ReportID(), "not a public host")
	p.connect().accept("first")
	if old := gateway.State().OldAgents; len(old) > 0 {
		t.Errorf("%v count as old", old)
	}
	terminate()
	check(t, <-result)
}

func TestSessionKeysFollowTheMountedSecret(t *testing.T) {
	t.Parallel()
	p := newTestPod(t)
	keys := &mountedKeys{path: filepath.Join(p.config.SecretDir, proxypod.SessionKeysKey)}
	if _, err := keys.get(); err == nil {
		t.Error("there are keys without a file")
	}
	stored, _ := sessionkey.Rotate(nil, time.Now())
	p.mount(proxypod.SessionKeysKey, stored)
	wait.Within(t, testTimeout, func() error {
		_, err := keys.get()
		return err
	})
}
