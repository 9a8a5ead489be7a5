//go:build e2e

package e2e

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

// tryPlugin runs the plugin through kubectl, which requires its own flags after the plugin's name.
func (ns *namespace) tryPlugin(stdin string, args ...string) (string, error) {
	return tryKubectl(stdin, append(append([]string{"gatehouse"}, args...), "-n", ns.name)...)
}

func (ns *namespace) runPlugin(args ...string) string {
	ns.t.Helper()
	out, err := ns.tryPlugin("", args...)
	if err != nil {
		ns.t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return out
}

// awaitHealth waits until the GitOps tools report the wanted health for the instance.
func (gwi *testInstance) awaitHealth(want string) {
	gwi.t.Helper()
	wait.For(gwi.t, func() error {
		got := healthOf(gwi.t, gwi.ns.kubectl("get", "gwi", gwi.name, "-o", "json"))
		return wait.That(got == want, "got %s, want %s", got, want)
	})
}

func healthOf(t testing.TB, object string) string {
	command := exec.CommandContext(ctx, "health", root+"/manifests/gitops")
	command.Stdin = strings.NewReader(object)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func testPluginOnAGateway(t *testing.T, ns *namespace) {
	pair := certs.New("shown", certs.Options{})
	ns.applyTLSSecret("cert", pair)
	ns.apply(`{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {ann: open-sesame, auth: "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="}}`)
	gateway := ns.applyEdgeGateway(httpListener, httpsListener)
	ns.applyRoute("broken", `{backendRefs: [{name: missing, port: 80}]}`)
	ns.applyGatewayAPI("HTTPRoute", "stray", `{parentRefs: [{name: edge, sectionName: nowhere}]}`)
	ns.apply(`{apiVersion: gatehouse.dev/v1alpha1, kind: TrafficPolicy, metadata: {name: guards},
		spec: {targetRefs: [{kind: HTTPRoute, name: broken}], apiKey: {secretRef: {name: keys}}, basicAuth: {secretRef: {name: keys}}}}`)
	gateway.address()
	wait.For(t, func() error {
		out := ns.runPlugin("status", "edge")
		return wait.That(strings.HasPrefix(out, "edge-gatehouse is Ready; 3 items need") && !strings.Contains(out, "…"), "%s", out)
	})
	status := ns.runPlugin("status", "gwi/edge-gatehouse")
	contains(t, status, "✓ Listener https", "✓ Certificate cert  shown  valid until", "✗ HTTPRoute broken  BackendNotFound",
		"✓ TrafficPolicy guards  apiKey, basicAuth",
		"✗ HTTPRoute stray  NoMatchingParent", "✓ Pod "+gateway.instance.readyPods()[0].Name+"  configuration "+gateway.instance.get().Status.ConfigVersion)
	if strings.Contains(status, "\x1b") {
		t.Error("colour on a pipe")
	}
	contains(t, run(t, "script", "-qec", "env -u NO_COLOR TERM=xterm kubectl gatehouse status edge -n "+ns.name, "/dev/null"), "\x1b[32m✓")
	var report struct{ Ready bool }
	if err := json.Unmarshal([]byte(ns.runPlugin("status", "edge", "-o", "json")), &report); err != nil || !report.Ready {
		t.Error(err, report)
	}

	contains(t, ns.runPlugin("explain", "edge", "https://a.test/x", "-X", "POST", "-H", "A: b"),
		"500. Service "+ns.name+"/missing does not exist", "apiKey of", "stray/0: The rule's route is not attached")
	config := ns.runPlugin("config", "edge", "-o", "json")
	contains(t, config, "HTTPRoute/"+ns.name+"/broken/0", "ApiKeyAuth", "BasicAuth", "private_key", "[redacted]")
	for _, secret := range []string{"open-sesame", "W6ph5Mm5", "YW5uOntTSEF9", "PRIVATE KEY", "LS0tLS1CRUdJTiBQUklWQVRF"} {
		if strings.Contains(config, secret) {
			t.Errorf("the configuration shows %s", secret)
		}
	}

	// On the cluster's own objects, the check command reports the same problems as the operator.
	out, err := ns.tryPlugin(ns.kubectl("get", "gateways,httproutes,trafficpolicies,gwi,secrets", "-o", "yaml"), "check", "-f", "-")
	contains(t, out, ns.awaitRoute("broken", "ResolvedRefs", "False", "").Message, ns.awaitRoute("stray", "Accepted", "False", "").Message,
		"problems found: 2")
	if err == nil {
		t.Error("check passed")
	}

	// A user who may read the instance but no Secret is told what is left out.
	ns.kubectl("create", "role", "viewer", "--verb=get,list", "--resource=gatewayinstances,trafficpolicies,gateways,httproutes,pods,services")
	ns.kubectl("create", "rolebinding", "viewer", "--role=viewer", "--user=viewer")
	contains(t, ns.runPlugin("status", "edge", "--as=viewer"), "HTTPRoute broken", "Not shown: You may not read Secret "+ns.name+"/cert",
		"httproutes outside namespace")
	contains(t, ns.runPlugin("explain", "edge", "https://a.test", "--as=viewer"), "500. Service "+ns.name+"/missing", "apiKey of", "Caveats",
		"You may not read Secret")

	contains(t, run(t, stagedFile("kubectl_complete-gatehouse"), "status", "-n", ns.name, "ed"), "edge-gatehouse\n")
}

func testPluginOnARollout(t *testing.T, ns *namespace) {
	created, err := ns.tryKubectl(manifest("gw", "{replicas: 2, message: old}"), "create", "-f", "-", "-o", "json")
	check(t, err)
	const progressing = "kstatus=InProgress flux=InProgress argo=Progressing"
	contains(t, healthOf(t, created), progressing)
	gwi := ns.instance("gw")
	if screens := ns.runPlugin("status", "gw", "--watch", "--timeout=2m"); !strings.HasPrefix(screens, "gw is not Ready") || strings.Count(screens, "gw is Ready\n") != 1 {
		t.Errorf("--watch shows\n%s", screens)
	}
	gwi.awaitHealth("kstatus=Current flux=Current argo=Healthy")

	pods := gwi.readyPods()
	before := gwi.get().Status.ConfigVersion
	thaw := freeze(t, pods[0], "agent")
	gwi.setMessage("new")
	wait.For(t, func() error {
		out := ns.runPlugin("status", "gw")
		return wait.That(strings.Contains(out, pods[0].Name+"  configuration "+before+" (outdated)") && strings.Contains(out, "✓ Pod "+pods[1].Name),
			"%s", out)
	})
	gwi.awaitHealth(progressing)
	thaw()
	gwi.awaitReady()

	contains(t, ns.runPlugin("pause", "gw"), "gw paused")
	gwi.await("Paused", "True", "")
	gwi.awaitHealth("kstatus=InProgress flux=InProgress argo=Suspended")
	gwi.patch(`{"spec":{"pod":{"envoyImage":"localhost/odd"}}}`)
	contains(t, ns.runPlugin("pause", "gw"), "is already paused")
	contains(t, ns.runPlugin("resume", "gw"), "gw resumed")
	out, err := ns.tryPlugin("", "status", "gw", "--watch", "--timeout=2m")
	contains(t, out, "gw is not Ready (ImageNotAllowed): spec.pod.envoyImage is from", ". Remove spec.pod.envoyImage", "is stalled or paused")
	if err == nil {
		t.Error("a stalled rollout passed")
	}
	gwi.awaitHealth("kstatus=Failed flux=Failed argo=Degraded")

	gwi.patch(`{"spec":{"replicas":0,"pod":null}}`)
	gwi.awaitHealth("kstatus=InProgress flux=Current argo=Healthy")
	gwi.patch(`{"metadata":{"finalizers":["example.com/hold"]}}`)
	gwi.delete()
	gwi.awaitHealth("kstatus=Terminating flux=InProgress argo=Progressing")
}
