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

type permission struct {
	group, resources, verbs string
}

// A test holds these lists equal to the RBAC in manifests.
var (
	servedNamespacePermissions = []permission{
		{"gatehouse.dev", "gatewayinstances", "get list watch create patch delete"},
		{"gatehouse.dev", "gatewayinstances/status", "update"},
		{"gatehouse.dev", "gatewayinstances/finalizers", "update"},
		{"gatehouse.dev", "trafficpolicies", "list watch"},
		{"gatehouse.dev", "trafficpolicies/status", "update"},
		{"apps", "deployments", "get list watch create update"},
		{"", "services", "get list watch create update"},
		{"", "secrets", "get list watch create update"},
		{"policy", "poddisruptionbudgets", "get list watch create update delete"},
		{"", "pods", "list watch patch"},
		{"", "events", "create patch"},
		{"", "configmaps", "get list watch"},
		{"discovery.k8s.io", "endpointslices", "list watch"},
		{gatewayv1.GroupName, "gateways", "get list watch"},
		{gatewayv1.GroupName, "listenersets httproutes grpcroutes tlsroutes tcproutes referencegrants backendtlspolicies", "list watch"},
		{gatewayv1.GroupName, "gateways/finalizers gateways/status listenersets/status backendtlspolicies/status", "update"},
		{gatewayv1.GroupName, "httproutes/status grpcroutes/status tlsroutes/status tcproutes/status", "update"},
	}
	clusterPermissions = []permission{
		{"", "namespaces", "list watch"},
		{gatewayv1.GroupName, "gatewayclasses", "list watch"},
		{gatewayv1.GroupName, "gatewayclasses/status", "update"},
	}
	ownClassPermissions          = []permission{{gatewayv1.GroupName, "gatewayclasses", "create patch"}}
	operatorNamespacePermissions = []permission{
		{"coordination.k8s.io", "leases", "get create update"},
		{"", "secrets", "get list watch create update"},
		{"", "pods", "get"},
	}
)

// preflight names all that is missing, where the informers would wait for it in silence.
func preflight(ctx context.Context, client kubernetes.Interface, operatorNamespace string, servedNamespaces []string, class string) error {
	list, err := client.Discovery().ServerResourcesForGroupVersion(v1alpha1.SchemeGroupVersion.String())
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("reaching the API server: %w", err)
	}
	var missing []string
	for _, plural := range []string{"gatewayinstances", "trafficpolicies"} {
		if err != nil || !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == plural }) {
			missing = append(missing, "the CRD "+plural+".gatehouse.dev (make install)")
		}
	}
	// Outside the cluster nothing else vouches for it. Inside, this read is not permitted, nor needed.
	if _, err := client.CoreV1().Namespaces().Get(ctx, operatorNamespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		missing = append(missing, "the namespace "+operatorNamespace+" (make install)")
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

// A permissionCheck is of permissions in one namespace or all, on one object or all.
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
				what := schema.GroupResource{Group: p.group, Resource: path}
				denied = append(denied, fmt.Sprintf("permission to %s %s %s", strings.Join(verbs, ", "), what, c.scope()))
			}
		}
	}
	return denied, nil
}
