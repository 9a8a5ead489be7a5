package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// permission is an RBAC rule. Its resources and verbs are space-separated lists.
type permission struct {
	group, resources, verbs string
}

// A test checks that these lists equal the roles in manifests.
var (
	servedNamespacePermissions = []permission{
		{group: "gatehouse.dev", resources: "gatewayinstances", verbs: "get list watch create patch delete"},
		{group: "gatehouse.dev", resources: "gatewayinstances/status", verbs: "update"},
		{group: "gatehouse.dev", resources: "gatewayinstances/finalizers", verbs: "update"},
		{group: "gatehouse.dev", resources: "trafficpolicies", verbs: "list watch"},
		{group: "gatehouse.dev", resources: "trafficpolicies/status", verbs: "update"},
		{group: "apps", resources: "deployments", verbs: "get list watch create update"},
		{resources: "services", verbs: "get list watch create update"},
		{resources: "secrets", verbs: "get list watch create update"},
		{group: "policy", resources: "poddisruptionbudgets", verbs: "get list watch create update delete"},
		{resources: "pods", verbs: "list watch patch"},
		{resources: "events", verbs: "create patch"},
		{resources: "configmaps", verbs: "get list watch"},
		{group: "discovery.k8s.io", resources: "endpointslices", verbs: "list watch"},
		{group: gatewayv1.GroupName, resources: "gateways", verbs: "get list watch"},
		{group: gatewayv1.GroupName, resources: "httproutes grpcroutes tlsroutes tcproutes", verbs: "list watch"},
		{group: gatewayv1.GroupName, resources: "listenersets referencegrants backendtlspolicies", verbs: "list watch"},
		{group: gatewayv1.GroupName, resources: "gateways/finalizers", verbs: "update"},
		{group: gatewayv1.GroupName, resources: "gateways/status listenersets/status backendtlspolicies/status", verbs: "update"},
		{group: gatewayv1.GroupName, resources: "httproutes/status grpcroutes/status tlsroutes/status tcproutes/status", verbs: "update"},
	}
	clusterPermissions = []permission{
		{resources: "namespaces", verbs: "list watch"},
		{group: gatewayv1.GroupName, resources: "gatewayclasses", verbs: "list watch"},
		{group: gatewayv1.GroupName, resources: "gatewayclasses/status", verbs: "update"},
	}
	ownClassPermissions          = []permission{{group: gatewayv1.GroupName, resources: "gatewayclasses", verbs: "create patch"}}
	operatorNamespacePermissions = []permission{
		{group: "coordination.k8s.io", resources: "leases", verbs: "get create update"},
		{resources: "secrets", verbs: "get list watch create update"},
		{resources: "pods", verbs: "get"},
	}
)

// preflight returns an error that lists every missing CRD, namespace and permission.
// Without this check, the informers would wait for them forever and report nothing.
func preflight(ctx context.Context, client kubernetes.Interface, operatorNamespace string, servedNamespaces []string, class string) error {
	list, err := client.Discovery().ServerResourcesForGroupVersion(v1alpha1.SchemeGroupVersion.String())
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("connecting to the API server: %w", err)
	}
	var missing []string
	for _, plural := range []string{"gatewayinstances", "trafficpolicies"} {
		if err != nil || !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == plural }) {
			missing = append(missing, "the CRD "+plural+".gatehouse.dev (run make install)")
		}
	}
	// Outside the Kubernetes cluster, nothing guarantees that the operator's namespace exists.
	// Inside it, the namespace must exist and this request is forbidden, so other errors are ignored.
	if _, err := client.CoreV1().Namespaces().Get(ctx, operatorNamespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		missing = append(missing, "the namespace "+operatorNamespace+" (run make install)")
	}

	if len(servedNamespaces) == 0 {
		servedNamespaces = []string{metav1.NamespaceAll}
	}
	checks := []permissionCheck{{namespace: operatorNamespace, permissions: operatorNamespacePermissions}, {permissions: clusterPermissions}}
	for _, namespace := range servedNamespaces {
		checks = append(checks, permissionCheck{namespace: namespace, permissions: servedNamespacePermissions})
	}
	if class != "" {
		checks = append(checks, permissionCheck{name: class, permissions: ownClassPermissions})
	}
	for _, c := range checks {
		denied, err := c.denied(ctx, client)
		if err != nil {
			return fmt.Errorf("checking permissions: %w", err)
		}
		missing = append(missing, denied...)
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing %s", strings.Join(missing, "; "))
	}
	return nil
}

// permissionCheck lists the permissions needed in one scope. An empty namespace or name means all.
type permissionCheck struct {
	namespace, name string
	permissions     []permission
}

func (c permissionCheck) scope() string {
	switch {
	case c.name != "":
		return "named " + c.name
	case c.namespace == metav1.NamespaceAll:
		return "in all namespaces"
	}
	return "in namespace " + c.namespace
}

// denied describes each permission that the operator lacks.
func (c permissionCheck) denied(ctx context.Context, client kubernetes.Interface) (denied []string, err error) {
	for _, p := range c.permissions {
		for path := range strings.FieldsSeq(p.resources) {
			resource, subresource, _ := strings.Cut(path, "/")
			var verbs []string
			for verb := range strings.FieldsSeq(p.verbs) {
				review, err := client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
					Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
						Namespace: c.namespace, Name: c.name, Group: p.group, Resource: resource, Subresource: subresource, Verb: verb,
					}},
				}, metav1.CreateOptions{})
				if err != nil {
					return nil, err
				}
				if !review.Status.Allowed {
					verbs = append(verbs, verb)
				}
			}
			if len(verbs) > 0 {
				groupResource := schema.GroupResource{Group: p.group, Resource: path}
				denied = append(denied, fmt.Sprintf("permission to %s %s %s", strings.Join(verbs, ", "), groupResource, c.scope()))
			}
		}
	}
	return denied, nil
}
