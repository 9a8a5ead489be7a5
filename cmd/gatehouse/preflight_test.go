package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

// The operator starts without these permissions, and then ignores their kinds.
var optionalPermissions = []permission{
	{group: "gatehouse.dev", resources: "multiclustergateways", verbs: "get list watch patch"},
	{group: "gatehouse.dev", resources: "multiclustergateways/status", verbs: "update"},
	{group: "gateway.networking.k8s.io", resources: "udproutes", verbs: "list watch"},
	{group: "gateway.networking.k8s.io", resources: "udproutes/status", verbs: "update"},
	{group: "networking.k8s.io", resources: "ingresses", verbs: "list watch"},
	{group: "networking.k8s.io", resources: "ingresses/status", verbs: "update"},
}

var optionalClusterPermissions = []permission{
	{group: "networking.k8s.io", resources: "ingressclasses", verbs: "list watch"},
	{group: "gatehouse.dev", resources: "gatewayclassparameters", verbs: "list watch"},
	{group: "apiextensions.k8s.io", resources: "customresourcedefinitions", verbs: "list watch"},
}

// The end-to-end tests show that these permissions are enough. This test shows that the manifests grant no others.
func TestTheInstallGrantsExactlyWhatIsChecked(t *testing.T) {
	for file, permissions := range map[string][]permission{
		"rbac/role.yaml":        slices.Concat(servedNamespacePermissions, optionalPermissions),
		"operator/account.yaml": operatorNamespacePermissions,
		"classes/role.yaml":     slices.Concat(clusterPermissions, ownClassPermissions, optionalClusterPermissions),
	} {
		text, err := os.ReadFile("../../manifests/" + file)
		if err != nil {
			t.Fatal(err)
		}
		granted := sets.New[string]()
		checked := sets.New[string]()
		for document := range strings.SplitSeq(string(text), "\n---\n") {
			var role rbacv1.Role
			if err := yaml.Unmarshal([]byte(document), &role); err != nil {
				t.Fatal(err)
			}
			for _, rule := range role.Rules {
				for _, resource := range rule.Resources {
					granted.Insert(strings.Join(rule.APIGroups, ",") + " " + resource + ": " + strings.Join(rule.Verbs, " "))
				}
			}
		}
		for _, p := range permissions {
			for resource := range strings.FieldsSeq(p.resources) {
				checked.Insert(p.group + " " + resource + ": " + p.verbs)
			}
		}
		if !granted.Equal(checked) {
			t.Errorf("%s differs in %v", file, sets.List(granted.SymmetricDifference(checked)))
		}
	}
}
