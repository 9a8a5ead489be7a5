//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

// hack/images.sh builds these from the latest release in test/released.
const (
	// releasedImage has the same planted bug as faultyImage.
	releasedImage = "localhost/gatehouse:released"
	// releasedCmdImage has the release's cmd/, compiled against the current pkg/.
	releasedCmdImage = "localhost/gatehouse:released-cmd"
)

func latestReleaseDir(t testing.TB) string {
	t.Helper()
	return slices.MaxFunc(must(filepath.Glob(root+"/test/released/v*"))(t), func(a, b string) int {
		return must(version.MustParseSemantic(filepath.Base(a)).Compare(filepath.Base(b)))(t)
	})
}

func TestReleasedCommandRunsOnCurrentPackages(t *testing.T) {
	withGatewayAPI(t, operator{image: releasedCmdImage})
	ns := newNamespace(t)
	gateway := ns.applyEdgeGateway(httpListener)
	ns.applyPathRoute("shop")
	ns.startBackends("shop")
	ip := gateway.address()
	awaitPost(t, "200 shop", ip, "/shop")
	ns.awaitRoute("shop", "Accepted", "True", "")

	ns.kubectl("create", "secret", "generic", "keys", "--from-literal=client=key")
	ns.applyPolicy("keys", "shop", `apiKey: {secretRef: {name: keys}}`)
	ns.awaitPolicy("keys", "Accepted", "True", "")
	awaitPost(t, "401", ip, "/shop")
	awaitPost(t, "200 shop", ip, "/shop", "X-API-Key: key")
	gateway.instance.awaitReady()
}

// An upgradeSnapshot holds what an upgrade must not change about an instance with one proxy.
type upgradeSnapshot struct {
	templateHash, template string
	// envoyClusters and statistics are the names that the proxy reports.
	envoyClusters, statistics sets.Set[string]
	rejectedUpdates           float64
}

var (
	envoyClusterLabel = regexp.MustCompile(`envoy_cluster_name="([^"]*)"`)
	// Envoy counts a status only after it has occurred in the current version of an Envoy cluster. A 503 occurs only during the setup.
	serverErrorLabel = regexp.MustCompile(`envoy_response_code(_class)?="5`)
)

func takeUpgradeSnapshot(t testing.TB, gwi *testInstance) upgradeSnapshot {
	t.Helper()
	status := gwi.get().Status
	pod := gwi.readyPods()[0]
	_, stats, err := fetch("http://" + pod.Status.PodIP + ":19001/stats/prometheus")
	check(t, err)
	snapshot := upgradeSnapshot{
		templateHash:    status.Proxy.TemplateHash,
		template:        asJSON(t, gwi.deployment().Spec.Template),
		envoyClusters:   sets.New[string](),
		statistics:      sets.New[string](),
		rejectedUpdates: envoyStat(t, pod, routeStat("update_rejected")),
	}
	for line := range strings.Lines(stats) {
		if strings.HasPrefix(line, "envoy_") && !serverErrorLabel.MatchString(line) {
			snapshot.statistics.Insert(line[:strings.LastIndex(line, " ")])
		}
		if match := envoyClusterLabel.FindStringSubmatch(line); match != nil {
			snapshot.envoyClusters.Insert(match[1])
		}
	}
	return snapshot
}

func (before upgradeSnapshot) checkUnchanged(t testing.TB, name string, after upgradeSnapshot) {
	t.Helper()
	if after.templateHash != before.templateHash || after.template != before.template {
		t.Errorf("%s: the pod template went from %s %s to %s %s", name, before.templateHash, before.template, after.templateHash, after.template)
	}
	// The only new one is the agent's, for rate limits.
	if !after.envoyClusters.Clone().Delete("gatehouse-limits").Equal(before.envoyClusters) {
		t.Errorf("%s: the Envoy clusters went from %v to %v", name, sets.List(before.envoyClusters), sets.List(after.envoyClusters))
	}
	// Envoy creates some statistics on first use, so new names are no sign of a rename.
	if gone := before.statistics.Difference(after.statistics); gone.Len() > 0 {
		t.Errorf("%s: these statistics are gone: %v", name, sets.List(gone))
	}
	// The current build words every configuration differently, so one that was rejected is tried once more.
	if retries := min(before.rejectedUpdates, 1); after.rejectedUpdates > before.rejectedUpdates+retries {
		t.Errorf("%s: Envoy's count of rejected updates went from %v to %v", name, before.rejectedUpdates, after.rejectedUpdates)
	}
}

// upgradePolicies maps the name of a route to the sections of its TrafficPolicy.
var upgradePolicies = map[string]string{
	"key":      `apiKey: {secretRef: {name: keys}}`,
	"password": `basicAuth: {secretRef: {name: admins}}`,
	"denied":   `addressRules: {allow: [198.51.100.0/24]}`,
	"limited":  `rateLimits: [{requests: 1, per: Hour}]`,
	// Each of these gives the backend an Envoy cluster of its own, with a hash in its name.
	"retry":    `retry: {}`,
	"breaker":  `circuitBreaker: {maxRequests: 500}`,
	"health":   `healthCheck: {path: /healthz, timeout: 3s}`,
	"balancer": `loadBalancer: {type: ConsistentHash, header: X-User}`,
	"combined": `retry: {}, outlierDetection: {}, circuitBreaker: {maxRequests: 100}, loadBalancer: {type: RoundRobin}`,
}

// startFullGateway creates a Gateway with HTTP, gRPC and TCP routes, certificates, policies and cross-namespace grants.
func startFullGateway(ns, granting *namespace) *testGateway {
	ns.t.Helper()
	ns.applyTLSSecret("cert", certs.New("own", certs.Options{}))
	granting.applyTLSSecret("cert", certs.New("granted", certs.Options{}))
	granting.applyGrant(ns, "Gateway", "Secret")
	granting.applyGrant(ns, "HTTPRoute", "Service")
	gateway := ns.applyEdgeGateway(httpListener, httpsListener,
		`{name: tcp, port: 9000, protocol: TCP}`,
		`{name: grpc, port: 9001, protocol: HTTP, allowedRoutes: {kinds: [{kind: GRPCRoute}]}}`,
		`{name: granted, port: 443, protocol: HTTPS, hostname: granted.test, tls: {certificateRefs: [{name: cert, namespace: `+granting.name+`}]}}`)
	ns.applyRoute("shop", `{backendRefs: [{name: shop, port: 80}]},
		{matches: [{path: {value: /granted}}], backendRefs: [{name: granted, namespace: `+granting.name+`, port: 80}]}`)
	ns.applyGatewayAPI("TCPRoute", "tcp", `{parentRefs: [{name: edge, sectionName: tcp}], rules: [{backendRefs: [{name: shop, port: 80}]}]}`)
	ns.applyGatewayAPI("GRPCRoute", "grpc", `{parentRefs: [{name: edge, sectionName: grpc}], rules: [{backendRefs: [{name: shop, port: 80}]}]}`)
	ns.kubectl("create", "secret", "generic", "keys", "--from-literal=client=key")
	ns.kubectl("create", "secret", "generic", "admins", "--from-literal=.htpasswd=ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=")
	for name, sections := range upgradePolicies {
		ns.applyPolicy(name, name, sections)
		ns.applyPathRoute(name)
	}
	return gateway
}

// fullGatewaySenders returns one sender for each feature that startFullGateway uses.
func fullGatewaySenders(ip string) []sender {
	overTLS := func(host, certificate string) sender {
		return sender{name: host, send: func(string) error {
			if got := servedCertificate(clientFor(ip, false), host); got != certificate {
				return fmt.Errorf("the certificate is %s, want %s", got, certificate)
			}
			return checkGet(ip, "https://"+host, "200 shop")
		}}
	}
	senders := []sender{
		overTLS("a.test", "own"),
		overTLS("granted.test", "granted"),
		postSender(ip, "/granted", "200 granted"),
		postSender(ip+":9000", "/", "200 shop"),
		// The backend speaks no gRPC, but the content type is enough for the GRPCRoute to match.
		postSender(ip+":9001", "/shop.Shop/List", "200 shop", "Content-Type: application/grpc"),
		postSender(ip, "/key", "401"),
		postSender(ip, "/key", "200 shop", "X-API-Key: key"),
		postSender(ip, "/password", "401"),
		postSender(ip, "/password", "200 shop", "Authorization: Basic YW5uOnBhc3N3b3Jk"),
		postSender(ip, "/denied", "403"),
	}
	for _, name := range []string{"retry", "breaker", "health", "balancer", "combined"} {
		senders = append(senders, postSender(ip, "/"+name, "200 shop"))
	}
	return senders
}

// inTurn combines senders into one that runs them one after another, to keep the load on the node low.
func inTurn(senders ...sender) sender {
	return sender{name: "in turn", send: func(address string) error {
		for _, each := range senders {
			if err := each.send(address); err != nil {
				return fmt.Errorf("%s: %w", each.name, err)
			}
		}
		return nil
	}}
}

func TestUpgradeFromRelease(t *testing.T) {
	applyCRDs := func(dir string) { kubectl(t, "apply", "-f", dir+"/crds") }
	stopOperator(t)
	applyCRDs(latestReleaseDir(t))
	t.Cleanup(func() { applyCRDs(root + "/manifests") })
	withGatewayAPI(t, operator{image: releasedImage})

	t.Log("the release runs three Gateways: one with many features, one paused, and one rolled back")
	granting := newNamespace(t)
	full := startFullGateway(newNamespace(t), granting)
	paused := newNamespace(t).applyEdgeGateway(httpListener)
	rolledBack := newNamespace(t).applyEdgeGateway(httpListener)
	gateways := map[string]*testGateway{"full": full, "paused": paused, "rolled back": rolledBack}
	for _, gateway := range []*testGateway{paused, rolledBack} {
		// The upgrade must not take an unchanged access policy for a changed one, and close its route.
		gateway.ns.kubectl("create", "secret", "generic", "keys", "--from-literal=client=key")
		gateway.ns.applyPolicy("key", "key", upgradePolicies["key"]+", retry: {}")
		gateway.ns.kubectl("create", "secret", "generic", "admins", "--from-literal=.htpasswd=ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=")
		gateway.ns.applyPolicy("password", "password", upgradePolicies["password"]+", externalAuth: {backendRef: {name: shop, port: 80}}")
		gateway.ns.applyPathRoute("password")
		gateway.ns.applyPathRoute("key")
	}
	granting.startBackends("granted")
	for _, gateway := range gateways {
		gateway.ns.startBackends("shop")
	}
	senders := map[string]sender{"full": inTurn(fullGatewaySenders(full.address())...)}
	for _, name := range []string{"paused", "rolled back"} {
		ip := gateways[name].address()
		senders[name] = inTurn(
			postSender(ip, "/key", "200 shop", "X-API-Key: key"),
			postSender(ip, "/key", "401"),
			postSender(ip, "/password", "200 shop", "Authorization: Basic YW5uOnBhc3N3b3Jk"),
			postSender(ip, "/waiting", "404"),
		)
	}
	for name, gateway := range gateways {
		wait.For(t, func() error { return senders[name].send("") })
		gateway.instance.awaitCurrentConfigSaved()
	}
	awaitPost(t, "429", full.address(), "/limited")
	pausedVersion := paused.instance.get().Status.ConfigVersion
	appliedGeneration := paused.instance.pause()
	paused.ns.applyPathRoute("waiting")
	rolledBack.instance.setMessage(oversizedMessage)
	awaitStatus := func() {
		t.Helper()
		full.await("Programmed", "True", "")
		full.instance.awaitReady()
		for name := range upgradePolicies {
			full.ns.awaitPolicy(name, "Accepted", "True", "")
		}
		paused.instance.expectPausedAtGeneration(appliedGeneration)
		paused.ns.awaitRoute("waiting", "Accepted", "Unknown", "Pending")
		contains(t, rolledBack.instance.await("Programmed", "False", "Rejected").Message, "maximum is 4096")
	}
	awaitStatus()

	before := map[string]upgradeSnapshot{}
	var stopTraffic, checkNoRestart []func()
	for name, gateway := range gateways {
		gateway.instance.forceSync()
		before[name] = takeUpgradeSnapshot(t, gateway.instance)
		checkNoRestart = append(checkNoRestart, gateway.instance.watchRestarts())
		stopTraffic = append(stopTraffic, gateway.instance.startTraffic(senders[name]))
	}
	stopQuickTraffic := full.instance.startTraffic(quickSenders()...)
	variants := slices.DeleteFunc(slices.Collect(maps.Keys(before["full"].envoyClusters)), func(name string) bool {
		return !strings.HasPrefix(name, full.ns.name+"/shop_80")
	})
	if len(variants) < 6 || before["rolled back"].rejectedUpdates == 0 {
		t.Fatalf("the setup is incomplete: the backend has the Envoy clusters %v, and %v updates were rejected",
			variants, before["rolled back"].rejectedUpdates)
	}

	t.Log("a rolling update to the current build restarts no proxy and renames nothing")
	applyCRDs(root + "/manifests")
	operator{image: faultyImage}.configure(t)
	kubectl(t, "rollout", "status", "-n", operatorNamespace, "deployment/gatehouse", "--timeout=2m")
	awaitConnectedProxies(t, 3)
	full.instance.awaitField("gwi/"+full.instance.name, "{.status.proxy.updateWaiting}", "true")
	for _, gateway := range gateways {
		gateway.instance.forceSync()
	}
	awaitStatus()
	for name, gateway := range gateways {
		before[name].checkUnchanged(t, name, takeUpgradeSnapshot(t, gateway.instance))
	}
	if version := paused.instance.get().Status.ConfigVersion; version != pausedVersion {
		t.Errorf("the paused instance went from the configuration %s to %s", pausedVersion, version)
	}
	// The release's agent keeps no counts, so the new routes have started a new bucket in Envoy.
	sendPost(full.address(), "/limited", "")
	check(t, postSender(full.address(), "/limited", "429").send(""))
	for _, stop := range stopTraffic {
		stop()
	}

	t.Log("changes reach the release's agents")
	full.ns.applyPathRoute("added")
	full.ns.applyPolicy("added", "added", `apiKey: {secretRef: {name: keys}}`)
	awaitPost(t, "401", full.address(), "/added")
	paused.instance.patch(`{"spec":{"paused":false}}`)
	awaitPost(t, "200 shop", paused.address(), "/waiting")
	rolledBack.instance.setMessage("valid")
	awaitPost(t, "200 valid", rolledBack.address(), "/")
	full.instance.awaitCurrentConfigSaved()
	for _, checkOne := range checkNoRestart {
		checkOne()
	}
	stopQuickTraffic()

	t.Log("the release's agent fails closed where it cannot check, until the pod is replaced")
	paused.ns.kubectl("create", "secret", "generic", "users", "--from-literal=auth="+apr1User)
	paused.ns.applyPolicy("waiting", "waiting", `basicAuth: {secretRef: {name: users}}`)
	paused.ns.awaitPolicy("waiting", "gatehouse.dev/RolloutNeeded", "True", "AgentTooOld")
	contains(t, paused.instance.await("RolloutNeeded", "True", "AgentTooOld").Message, "kubectl rollout restart deployment/"+paused.instance.name)
	awaitPost(t, "503", paused.address(), "/waiting", "Authorization: Basic YW5uOnBhc3N3b3Jk")
	paused.ns.kubectl("rollout", "restart", "deployment/"+paused.instance.name)
	awaitPost(t, "200 shop", paused.address(), "/waiting", "Authorization: Basic YW5uOnBhc3N3b3Jk")
	wait.For(t, func() error {
		return wait.That(paused.instance.condition("RolloutNeeded").Type == "", "a rollout is still needed")
	})

	t.Log("with no operator, the release's agent starts on the configuration that the current build saved")
	stopOperator(t)
	known := full.instance.readyPods()
	full.ns.kubectl("scale", "deployment/"+full.instance.name, "--replicas=2")
	pod := full.instance.awaitNewPod(known)
	if !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Image == releasedImage }) {
		t.Errorf("the new pod does not run the release's agent: %s", asJSON(t, pod.Spec.Containers))
	}
	awaitPost(t, "401", pod.Status.PodIP, "/added")
	wait.For(t, func() error { return inTurn(fullGatewaySenders(pod.Status.PodIP)...).send("") })
}
