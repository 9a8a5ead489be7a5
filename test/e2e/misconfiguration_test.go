//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"sync"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

const operatorUser = "system:serviceaccount:" + operatorNamespace + ":gatehouse"

func TestWrongControllerNameDeletesNothing(t *testing.T) {
	const wrongName = "example.com/mistyped"
	withGatewayAPI(t, defaultOperator)
	ns := newNamespace(t)
	generated := ns.applyEdgeGateway(httpListener)
	ns.createInstance("own", spec{})
	selecting := ns.applyGateway("selecting", `{gatewayClassName: gatehouse, listeners: [`+httpListener+`],
		infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: own}}}`)
	selecting.instance = ns.instance("own")
	ns.applyGatewayAPI("HTTPRoute", "shop", `{parentRefs: [{name: edge}, {name: selecting}], rules: [{backendRefs: [{name: shop, port: 80}]}]}`)
	ns.startBackends("shop")
	gateways := []*testGateway{generated, selecting}
	var finalChecks []func()
	for _, gateway := range gateways {
		ip := gateway.address()
		awaitPost(t, "200 shop", ip, "/")
		gateway.instance.awaitCurrentConfigSaved()
		finalChecks = append(finalChecks, gateway.instance.startTraffic(postSender(ip, "/", "200 shop")))
	}
	uids := func() string { return ns.kubectl("get", "gwi,services", "-o", "jsonpath={.items[*].metadata.uid}") }
	uidsBefore := uids()

	t.Log("under another controller name, the instances keep their routes")
	operator{args: append(slices.Clone(defaultOperator.args), "--controller-name="+wrongName)}.deploy(t)
	for _, gateway := range gateways {
		message := gateway.instance.await("Programmed", "False", "GatewayUnknown").Message
		contains(t, message, wrongName, "gatehouse.dev/controller")
		contains(t, strings.ReplaceAll(message, "gatehouse.dev/controller", ""), "gatehouse") // the class
	}
	awaitPost(t, "200 shop", generated.instance.addPod().Status.PodIP, "/")

	t.Log("the right name recovers with no restart")
	for _, gateway := range gateways {
		finalChecks = append(finalChecks, gateway.instance.watchRestarts())
	}
	defaultOperator.deploy(t)
	for _, gateway := range gateways {
		gateway.instance.awaitReady()
		gateway.await("Programmed", "True", "")
	}
	for _, finalCheck := range finalChecks {
		finalCheck()
	}
	if uidsAfter := uids(); uidsAfter != uidsBefore {
		t.Errorf("an instance or a Service was replaced: the UIDs were %s and are %s", uidsBefore, uidsAfter)
	}

	t.Log("a Gateway that its owner moves to another controller's class loses its generated instance")
	ns.applyGatewayAPI("GatewayClass", ns.name, `{controllerName: example.com/other}`)
	t.Cleanup(func() { kubectl(t, "delete", "gatewayclass", ns.name) })
	ns.kubectl("patch", "gateway/edge", mergePatch, "-p", `{"spec":{"gatewayClassName":"`+ns.name+`"}}`)
	generated.instance.awaitGone()
}

// allowSecretReads lets the operator get the named Secrets of a namespace, or all of them if no name is given.
func allowSecretReads(t testing.TB, namespace string, names ...string) {
	t.Helper()
	create := []string{"create", "-n", namespace, "role", "read-secrets", "--verb=get", "--resource=secrets"}
	for _, name := range names {
		create = append(create, "--resource-name="+name)
	}
	kubectl(t, create...)
	kubectl(t, "create", "-n", namespace, "rolebinding", "read-secrets", "--role=read-secrets", "--user="+operatorUser)
	t.Cleanup(func() { kubectl(t, "delete", "-n", namespace, "role,rolebinding", "read-secrets") })
}

// revokeSecretReads removes get on Secrets from the operator's ClusterRole, until the returned function is called.
func revokeSecretReads(t testing.TB) (restore func()) {
	t.Helper()
	roles := kube.RbacV1().ClusterRoles()
	setRules := func(rules []rbacv1.PolicyRule) {
		role := must(roles.Get(ctx, "gatehouse", metav1.GetOptions{}))(t)
		role.Rules = rules
		must(roles.Update(ctx, role, metav1.UpdateOptions{}))(t)
	}
	without := func(list []string, item string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(each string) bool { return each == item })
	}
	original := must(roles.Get(ctx, "gatehouse", metav1.GetOptions{}))(t).Rules
	var reduced []rbacv1.PolicyRule
	for _, rule := range original {
		if slices.Contains(rule.Resources, "secrets") {
			reduced = append(reduced, rbacv1.PolicyRule{APIGroups: rule.APIGroups, Resources: []string{"secrets"}, Verbs: without(rule.Verbs, "get")})
			rule.Resources = without(rule.Resources, "secrets")
		}
		if len(rule.Resources) > 0 {
			reduced = append(reduced, rule)
		}
	}
	setRules(reduced)
	restore = sync.OnceFunc(func() { setRules(original) })
	t.Cleanup(restore)
	return restore
}

func TestUnreadableSecretHoldsBackOneGateway(t *testing.T) {
	withGatewayAPI(t, operator{args: []string{"--retry-max-delay=2s"}})
	// A replica that starts without the permission exits. Stopping the operator spares the next test the kubelet's backoff.
	t.Cleanup(func() { stopOperator(t) })
	ns := newNamespace(t)
	ns.applyTLSSecret("cert", certs.New("served", certs.Options{}))
	affected := ns.applyEdgeGateway(httpsListener)
	ns.applyRoute("shop", `{backendRefs: [{name: shop, port: 80}]}`)
	otherNS := newNamespace(t)
	other := otherNS.applyEdgeGateway(httpListener)
	plain := otherNS.createIdleInstance("plain")
	ns.startBackends("shop")
	ip := affected.address()
	otherIP := other.address()
	awaitGet(t, ip, "https://a.test", "200 shop")
	affected.instance.awaitCurrentConfigSaved()

	t.Log("the standby takes over and cannot read one Gateway's certificate")
	leader, _ := leaderAndStandby(t)
	allowSecretReads(t, operatorNamespace)
	allowSecretReads(t, otherNS.name)
	allowSecretReads(t, ns.name, affected.instance.name+"-proxy")
	restore := revokeSecretReads(t)
	wait.For(t, func() error {
		out, _ := ns.tryKubectl("", "get", "secret/cert", "--as="+operatorUser)
		return wait.That(strings.Contains(out, "Forbidden"), "the operator can still read the Secret: %s", out)
	})
	kubectl(t, "delete", "-n", operatorNamespace, "pod", leader.Name)

	t.Log("other instances and Gateways are repaired and updated")
	otherNS.kubectl("delete", "service/plain")
	plain.awaitField("service/plain", "{.metadata.name}", "plain")
	otherNS.applyRoute("moved", `{filters: [{type: RequestRedirect, requestRedirect: {hostname: b.test}}]}`)
	awaitGet(t, otherIP, "http://a.test", "302")
	otherNS.awaitRoute("moved", "Accepted", "True", "")
	other.await("Programmed", "True", "")

	t.Log("the affected Gateway says why it is held back, and keeps serving")
	wait.For(t, func() error {
		message := affected.await("Programmed", "False", "Pending").Message
		return wait.That(strings.Contains(message, ns.name+"/cert"), "the message does not name the Secret: %s", message)
	})
	affected.instance.await("Programmed", "False", "GatewayUnknown")
	check(t, checkGet(ip, "https://a.test", "200 shop"))
	ns.kubectl("set", "env", "deployment/shop", "NAME=second")
	awaitGet(t, ip, "https://a.test", "200 second")
	service := "service/" + affected.instance.name
	ns.kubectl("patch", service, jsonPatch, "-p", `[{"op":"replace","path":"/spec/ports/0/port","value":444}]`)
	affected.instance.awaitField(service, "{.spec.ports[*].port}", "443")
	awaitCertificate(t, ip, "a.test", "served")

	t.Log("it recovers when the Secret is readable")
	restore()
	affected.await("Programmed", "True", "")
	affected.instance.awaitReady()
	ns.applyTLSSecret("cert", certs.New("renewed", certs.Options{}))
	awaitCertificate(t, ip, "a.test", "renewed")
}
