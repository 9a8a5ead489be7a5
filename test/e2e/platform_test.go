//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/wait"
)

const classRolloutInterval = 4 * time.Second

func TestPlatform(t *testing.T) {
	withGatewayAPI(t, operator{args: []string{"--class-rollout-interval=" + classRolloutInterval.String()}})
	parallel(t, "node ports", testNodePorts)
	parallel(t, "the parameters of a class", testClassParameters)
	parallel(t, "a restore", testRestore)
	parallel(t, "a Gateway that is deleted without its instance", testOrphan)

	parallel(t, "a stopping pod serves for its delay", func(t *testing.T, ns *namespace) {
		const delay = 8
		gwi := ns.createInstance("gw", spec{Message: new("ok"), Pod: v1alpha1.PodSpec{ShutdownDelaySeconds: new(int32(delay))}})
		gwi.awaitReady()
		pod := gwi.readyPods()[0]
		deleted := time.Now()
		check(t, kube.CoreV1().Pods(ns.name).Delete(ctx, pod.Name, metav1.DeleteOptions{}))
		wait.For(t, func() error {
			status, _, _ := fetch("http://" + pod.Status.PodIP + ":19001/ready")
			return wait.That(status != 200, "the pod is still ready")
		})
		if took := time.Since(deleted); took < delay*time.Second {
			t.Errorf("the pod was ready for only %s", took)
		}
	})

	parallel(t, "the examples are valid", func(t *testing.T, ns *namespace) {
		policies := string(must(os.ReadFile(root + "/manifests/examples/network-policies.yaml"))(t))
		ns.apply(regexp.MustCompile(`, namespace: [-a-z]+`).ReplaceAllString(policies, ""))
		contains(t, ns.kubectl("get", "networkpolicies"), "gatehouse-proxies", "from-gatehouse")
		t.Cleanup(func() { _, _ = tryKubectl("", "delete", "gatewayclass/internal", "gatewayclassparameters/internal") })
		ns.applyExamples("clusters.md")
		awaitClass(t, "internal")
		ns.instance("fixed").awaitField("service/fixed", "{.spec.ports[0].nodePort}", "30080")
		ns.instance("public").awaitField("deployment/public", "{.spec.minReadySeconds} {.spec.template.spec.volumes[0].emptyDir.medium}", "20 Memory")
	})
}

func testNodePorts(t *testing.T, ns *namespace) {
	service := v1alpha1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, ExternalTrafficPolicy: corev1.ServiceExternalTrafficPolicyLocal}
	gwi := ns.createInstance("gw", spec{Replicas: new(int32(0)), Service: service})
	gwi.await("Reconciled", "True", "")
	const ports = "{.spec.ports[0].nodePort} {.spec.healthCheckNodePort}"
	allocated := ns.kubectl("get", "service/gw", "-o", "jsonpath="+ports)
	ns.kubectl("delete", "service/gw")
	gwi.awaitField("service/gw", ports, allocated)

	for i := range 2 {
		gwi.patch(`{"spec":{"paused":true}}`)
		gwi.await("Paused", "True", "")
		taken := strings.Fields(ns.kubectl("get", "service/gw", "-o", "jsonpath="+ports))[i]
		ns.kubectl("delete", "service/gw")
		ns.kubectl("create", "service", "nodeport", fmt.Sprint("stranger", i), "--tcp=80", "--node-port="+taken)
		gwi.patch(`{"spec":{"paused":false}}`)
		gwi.await("Reconciled", "True", "")
		gwi.awaitEvent("NodePortsChanged")
	}

	gwi.patch(`{"spec":{"service":{"nodePorts":[{"port":80,"nodePort":30017},{"port":443,"nodePort":30018}]}}}`)
	gwi.awaitField("service/gw", "{.spec.ports[*].nodePort}", "30017")
	gwi.patch(`{"spec":{"service":{"nodePorts":[{"port":80,"nodePort":22}]}}}`)
	contains(t, gwi.await("Reconciled", "False", "Invalid").Message, "30000-32767")
	ns.expectRefusal(manifest("other", `{service: {nodePorts: [{port: 80, nodePort: 30019}]}}`), applyStdin, "nodePorts needs type")
}

func testClassParameters(t *testing.T, ns *namespace) {
	class := ns.name
	applyParameters := func(instance, allow string) {
		ns.apply(fmt.Sprintf(`{apiVersion: gatehouse.dev/v1alpha1, kind: GatewayClassParameters, metadata: {name: %s},
			spec: {instance: {%s}, policy: {addressRules: {allow: [%s]}}}}`, class, instance, allow))
	}
	t.Cleanup(func() { _, _ = tryKubectl("", "delete", "gatewayclass/"+class, "gatewayclassparameters/"+class) })
	applyParameters("service: {annotations: {example.com/scheme: internal}}", "10.0.0.0/8")
	ns.applyGatewayAPI("GatewayClass", class,
		`{controllerName: gatehouse.dev/controller, parametersRef: {group: gatehouse.dev, kind: GatewayClassParameters, name: `+class+`}}`)
	awaitClass(t, class)
	var gateways []*testGateway
	for _, name := range []string{"edge", "second"} {
		gateways = append(gateways, ns.applyGateway(name, "{gatewayClassName: "+class+", listeners: ["+httpListener+"]}"))
	}
	edge := gateways[0]
	ns.startBackends("shop")
	ns.applyPathRoute("shop")
	ip := edge.address()
	awaitGet(t, ip, "http://a.test/shop", "200 shop")
	edge.instance.awaitField("service/edge-gatehouse", `{.metadata.annotations.example\.com/scheme}`, "internal")
	gateways[1].instance.awaitReady()

	// A tenant's value stays, and its policy cannot loosen the class's.
	edge.instance.patch(`{"spec":{"service":{"annotations":{"example.com/scheme":"mine"}}}}`)
	ns.apply(`{apiVersion: gatehouse.dev/v1alpha1, kind: TrafficPolicy, metadata: {name: open}, spec: {targetRefs: [{kind: Gateway, name: edge}],
		addressRules: {allow: [0.0.0.0/0]}, exemptPaths: [/shop], clientAddress: {trustedHops: 1}}}`)
	edge.instance.awaitField("trafficpolicy/open", `{.status.ancestors[0].conditions[?(@.type=="gatehouse.dev/Overridden")].status}`, "True")
	applyParameters("service: {annotations: {example.com/scheme: public}}, pod: {labels: {round: two}}", "192.0.2.0/24")
	awaitGet(t, ip, "http://a.test/shop", "403")
	awaitPost(t, "403", ip, "/shop", "X-Forwarded-For: 192.0.2.1")

	var rolledAt []time.Time
	for _, gateway := range gateways {
		name := gateway.instance.name
		gateway.instance.awaitField("deployment/"+name, "{.spec.template.metadata.labels.round}", "two")
		gateway.instance.awaitReady()
		rolledAt = append(rolledAt, gateway.instance.readyPods()[0].CreationTimestamp.Time)
	}
	if gap := rolledAt[0].Sub(rolledAt[1]).Abs(); gap < classRolloutInterval-2*time.Second {
		t.Errorf("the rollouts started only %s apart", gap)
	}
	contains(t, ns.kubectl("get", "services", "-o", `jsonpath={.items[*].metadata.annotations.example\.com/scheme}`), "mine public")
	contains(t, ns.runPlugin("explain", "edge", "http://a.test/shop"), "GatewayClassParameters "+class)

	kubectl(t, "delete", "gatewayclassparameters/"+class)
	contains(t, edge.await("Programmed", "False", "Pending").Message, "GatewayClassParameters "+class+" does not exist")
	check(t, checkGet(ip, "http://a.test/shop", "403"))
}

// backUp returns the objects as a backup tool restores them: without their UIDs, owners and statuses.
func (ns *namespace) backUp(objects ...string) (manifests []string) {
	ns.t.Helper()
	for _, object := range objects {
		manifests = append(manifests, ns.kubectl("patch", object, "--dry-run=client", "-o", "json", mergePatch, "-p",
			`{"status":null,"metadata":{"uid":null,"resourceVersion":null,"ownerReferences":null,"creationTimestamp":null}}`))
	}
	return manifests
}

func testRestore(t *testing.T, ns *namespace) {
	ns.startBackends("shop")
	ns.applyPathRoute("shop")
	gateway := ns.applyEdgeGateway(httpListener)
	gwi := gateway.instance
	ip := gateway.address()
	gwi.patch(`{"spec":{"replicas":2,"message":"kept"}}`)
	gwi.awaitReady()
	gwi.awaitCurrentConfigSaved()
	backup := ns.backUp("secret/edge-gatehouse-proxy", "service/edge-gatehouse", "deployment/edge-gatehouse", "pdb/edge-gatehouse",
		"gwi/edge-gatehouse", "gateway/edge")
	ns.kubectl("delete", "gateway/edge", "--cascade=foreground")
	for _, object := range backup {
		if out, err := ns.tryKubectl(object, "create", "-f", "-"); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	contains(t, gwi.await("Reconciled", "False", "NameConflict").Message, "kubectl gatehouse adopt edge-gatehouse")
	gateway.await("Accepted", "False", "InvalidParameters")
	ns.kubectl("rollout", "status", "deployment/edge-gatehouse")
	awaitGet(t, ip, "http://a.test/shop", "200 shop")
	podNames := func() string { return ns.kubectl("get", "pods", "-o", "name") }
	before := podNames()

	stop := gwi.startTraffic(postSender(ip, "/shop", "200 shop"), postSender(ip, "/other", "200 kept"))
	contains(t, ns.runPlugin("adopt", "edge"), "Service edge-gatehouse would belong to GatewayInstance edge-gatehouse", "--yes")
	if len(gwi.service().OwnerReferences) > 0 {
		t.Error("the Service was adopted without --yes")
	}
	contains(t, ns.runPlugin("adopt", "edge", "--yes"), "GatewayInstance edge-gatehouse now belongs to Gateway edge")
	gwi.awaitReady()
	ns.applyPathRoute("later")
	awaitGet(t, ip, "http://a.test/later", "200 shop")
	stop()
	if address := gateway.address(); address != ip || podNames() != before || len(gwi.readyPods()) != 2 {
		t.Errorf("the address went from %s to %s, and the pods from %s to %s", ip, address, before, podNames())
	}
	contains(t, ns.runPlugin("adopt", "edge"), "nothing to adopt")

	ns.kubectl("delete", "gateway/edge")
	wait.For(t, func() error {
		left := slices.DeleteFunc(ns.children(), func(name string) bool { return !strings.Contains(name, "edge") })
		return wait.That(len(left) == 0, "left behind: %v", left)
	})
}

func testOrphan(t *testing.T, ns *namespace) {
	ns.startBackends("shop")
	ns.applyPathRoute("shop")
	gateway := ns.applyEdgeGateway(httpListener)
	ip := gateway.address()
	awaitGet(t, ip, "http://a.test/shop", "200 shop")
	expectNoRestart := gateway.instance.watchRestarts()
	stop := gateway.instance.startTraffic(postSender(ip, "/shop", "200 shop"))

	ns.kubectl("delete", "gateway/edge", "--cascade=orphan")
	contains(t, gateway.instance.await("Programmed", "False", "GatewayUnknown").Message, "--cascade=orphan")
	ns.applyEdgeGateway(httpListener)
	gateway.await("Accepted", "False", "InvalidParameters")
	gateway.instance.awaitReady()
	ns.runPlugin("adopt", "edge", "--yes")
	gateway.await("Programmed", "True", "")

	// The children of a deleted instance are taken over by the next one.
	ns.kubectl("delete", "gwi/edge-gatehouse", "--cascade=orphan")
	wait.For(t, func() error {
		out, _ := ns.tryKubectl("", "get", "gwi/edge-gatehouse", "-o", "jsonpath={.status.conditions}")
		return wait.That(strings.Contains(out, "NameConflict"), "the new instance has %s", out)
	})
	ns.runPlugin("adopt", "edge", "--yes")
	gateway.instance.awaitReady()
	stop()
	expectNoRestart()
}
