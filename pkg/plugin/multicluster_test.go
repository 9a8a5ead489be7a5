package plugin

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"
)

func TestJoin(t *testing.T) {
	hub := fake.NewClientset(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "hub", Name: "gatehouse-ca"}})
	member := fake.NewClientset(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "member", Name: hubAccount}, Data: map[string][]byte{"token": []byte("issued")}})
	j := joining{name: "west", hubNamespace: "hub", memberNamespace: "member", namespaces: []string{"shop"}, labels: map[string]string{"region": "us"}}
	config := &rest.Config{Host: "https://west.test", BearerToken: "the user's own"}
	must(0, j.join(t.Context(), hub, member, config))

	secret := must(hub.CoreV1().Secrets("hub").Get(t.Context(), "west", metav1.GetOptions{}))
	kubeconfig := string(secret.Data["kubeconfig"])
	if len(secret.Labels) != 2 || secret.Annotations["gatehouse.dev/namespaces"] != "shop" ||
		!strings.Contains(kubeconfig, "token: issued") || !strings.Contains(kubeconfig, config.Host) {
		t.Errorf("the Secret is %v, with\n%s", secret.ObjectMeta, kubeconfig)
	}
	must(member.RbacV1().RoleBindings("shop").Get(t.Context(), hubWriteRole, metav1.GetOptions{}))
	if bindings := must(member.RbacV1().ClusterRoleBindings().List(t.Context(), metav1.ListOptions{})).Items; len(bindings) != 1 || bindings[0].Name != hubReadRole {
		t.Errorf("the hub has %v in all namespaces", bindings)
	}
	for _, document := range strings.Split(string(must(os.ReadFile("../../manifests/member/role.yaml"))), "\n---\n")[1:3] {
		var shipped rbacv1.ClusterRole
		must(0, yaml.Unmarshal([]byte(document), &shipped))
		if applied := must(member.RbacV1().ClusterRoles().Get(t.Context(), shipped.Name, metav1.GetOptions{})); !equality.Semantic.DeepEqual(applied.Rules, shipped.Rules) {
			t.Errorf("%s has %v, and its manifest has %v", shipped.Name, applied.Rules, shipped.Rules)
		}
	}

	j.labels = nil
	must(0, j.join(t.Context(), hub, member, config))
	if labels := must(hub.CoreV1().Secrets("hub").Get(t.Context(), "west", metav1.GetOptions{})).Labels; labels["region"] != "us" {
		t.Errorf("after joining again without labels, the member has %v", labels)
	}

	j.name = "gatehouse-ca"
	if j.join(t.Context(), hub, member, config) == nil {
		t.Error("a Secret that is no member was overwritten")
	}
	newAPIServer(t).run("join", "west").wantError("--member-context")
	newAPIServer(t).run("join", "west", "-n", "shop").wantError("--operator-namespace")

	j.name = "west"
	hub.PrependReactor("get", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, context.DeadlineExceeded })
	if err := j.join(t.Context(), hub, member, config); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("without the member's labels, joining gives %v", err)
	}
}

func TestStatusAcrossMembers(t *testing.T) {
	s := newAPIServer(t, `{kind: MultiClusterGateway, metadata: {name: edge}, spec: {dns: {name: www}, members: [{name: wset}]}, status: {
		conditions: [{type: Ready, status: Unknown, reason: Unreachable, message: "Member west: down"}, {type: Registered, status: "True"}],
		dns: {name: www.team.test, addresses: [192.0.2.1]},
		members: [{name: east, addresses: [192.0.2.1], appliedGeneration: 2, conditions: [{type: Reachable, status: "True", message: Up}]},
			{name: west, lastReachedTime: "2030-01-01T00:00:00Z", conditions: [{type: Reachable, status: "False", reason: Unreachable, message: Down}]}]}}`)
	for _, name := range []string{"edge", "mcg/edge"} {
		s.run("status", name).wantOutput(`edge is not Ready (Unreachable): Member west: down.
✗ MultiClusterGateway team/edge  generation 0
├─ ✓ DNS www.team.test  192.0.2.1
├─ ✓ Member east  192.0.2.1  generation 2
│  └─ ✓ Condition Reachable  Up
├─ ✗ Member west  last reached at 2030-01-01T00:00:00Z
│  └─ ✗ Condition Reachable  Unreachable: Down
└─ ✗ Member wset  is listed in spec.members, but is not selected
`)
	}
}
