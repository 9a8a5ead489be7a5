//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/wait"
)

type spec = v1alpha1.GatewayInstanceSpec

type namespace struct {
	t    testing.TB
	name string
}

// newNamespace enforces the restricted Pod Security level, so every test proves that the proxies pass it.
func newNamespace(t testing.TB) *namespace {
	return makeNamespace(t, metav1.ObjectMeta{GenerateName: "test-"})
}

func makeNamespace(t testing.TB, meta metav1.ObjectMeta) *namespace {
	meta.Labels = map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	created := must(kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{}))(t)
	ns := &namespace{t: t, name: created.Name}
	t.Cleanup(func() {
		if t.Failed() {
			state, _ := tryKubectl("", "get", "-n", ns.name, "gwi,pods,events", "-o", "wide")
			statuses, _ := tryKubectl("", "get", "-n", ns.name, "gateways,httproutes", "-o",
				`jsonpath={range .items[*]}{.metadata.name} {.status}{"\n"}{end}`)
			logs, _ := tryKubectl("", "logs", "-n", ns.name, "-l", v1alpha1.LabelInstance, "--all-containers", "--prefix", "--tail=8")
			t.Logf("%s\n%s\n%s\n%s", state, statuses, logs, strings.Join(ns.loggedErrors(), "\n"))
		}
		// Instances go first, because deleting a namespace is slow, and the next test needs the CPU that the pods reserve.
		_ = removeInstances(ns.name)
		_ = kube.CoreV1().Namespaces().Delete(ctx, ns.name, metav1.DeleteOptions{})
	})
	return ns
}

func (ns *namespace) kubectl(args ...string) string {
	ns.t.Helper()
	return kubectl(ns.t, append([]string{"-n", ns.name}, args...)...)
}

func (ns *namespace) tryKubectl(stdin string, args ...string) (string, error) {
	return tryKubectl(stdin, append([]string{"-n", ns.name}, args...)...)
}

func (ns *namespace) apply(manifest string) {
	ns.t.Helper()
	if out, err := ns.tryKubectl(manifest, "apply", "-f", "-"); err != nil {
		ns.t.Fatalf("%v: %s", err, out)
	}
}

// expectRefusal checks that kubectl fails, and that its output contains each of the reasons.
func (ns *namespace) expectRefusal(stdin string, args []string, reasons ...string) {
	ns.t.Helper()
	out, err := ns.tryKubectl(stdin, args...)
	if err == nil {
		ns.t.Errorf("kubectl %v passed with %.200s", args, stdin)
	}
	contains(ns.t, out, reasons...)
}

func (ns *namespace) createInstance(name string, s spec) *testInstance {
	ns.t.Helper()
	gwi := ns.instance(name)
	must(gwi.client().Create(ctx, &v1alpha1.GatewayInstance{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: s}, metav1.CreateOptions{}))(ns.t)
	return gwi
}

func (ns *namespace) instance(name string) *testInstance {
	return &testInstance{t: ns.t, ns: ns, name: name}
}

// startInstance creates an instance named gw, and waits until it is Ready and serves the message.
func (ns *namespace) startInstance(replicas int32, message string) *testInstance {
	ns.t.Helper()
	gwi := ns.createInstance("gw", spec{Replicas: &replicas, Message: &message})
	gwi.awaitReady()
	gwi.awaitMessage(message)
	return gwi
}

// createIdleInstance creates an instance with zero replicas. It has its children but no pod, so it is quick to set up.
func (ns *namespace) createIdleInstance(name string) *testInstance {
	ns.t.Helper()
	gwi := ns.createInstance(name, spec{Replicas: new(int32(0))})
	gwi.await("Reconciled", "True", "")
	return gwi
}

// children lists the namespace's objects of the kinds that an instance owns.
func (ns *namespace) children() []string {
	ns.t.Helper()
	return strings.Fields(ns.kubectl("get", "deployments,replicasets,pods,services,secrets,pdb", "-o", "name"))
}

func (ns *namespace) awaitEmpty() {
	ns.t.Helper()
	wait.For(ns.t, func() error {
		left := ns.children()
		return wait.That(len(left) == 0, "left behind: %v", left)
	})
}

func (ns *namespace) loggedErrors() []string {
	return slices.DeleteFunc(operatorLog.matching(`key="`+ns.name+"/"), func(line string) bool { return !strings.HasPrefix(line, "E") })
}

func (ns *namespace) expectNoLoggedErrors() {
	ns.t.Helper()
	if lines := ns.loggedErrors(); len(lines) > 0 {
		ns.t.Errorf("the operator logged errors:\n%s", strings.Join(lines, "\n"))
	}
}

// denyOperatorWrites makes the API server refuse the operator's writes that match a CEL condition,
// until the returned function is called.
func (ns *namespace) denyOperatorWrites(name, condition string) (allow func()) {
	ns.t.Helper()
	policy := fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s-%[2]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE]}]
  validations:
    - {expression: "request.name != 'probe-%[2]s'", reason: Forbidden, message: denied by the test}
    - {expression: "!(request.userInfo.username.endsWith(':gatehouse') && (%[3]s))", reason: Forbidden, message: denied by the test}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s-%[2]s}
spec: {policyName: %[1]s-%[2]s, validationActions: [Deny]}
`, ns.name, name, condition)
	inForce := func(want bool) {
		wait.For(ns.t, func() error {
			out, err := ns.tryKubectl("", "create", "configmap", "probe-"+name, "--dry-run=server")
			return wait.That((err != nil) == want, "policy in force should be %v: %s", want, out)
		})
	}
	remove := func() { _, _ = ns.tryKubectl(policy, "delete", "-f", "-") }
	ns.apply(policy)
	ns.t.Cleanup(remove)
	inForce(true)
	return func() {
		remove()
		inForce(false)
	}
}
