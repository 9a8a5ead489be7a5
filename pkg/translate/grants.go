package translate

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// referenceGrants holds ReferenceGrants by their namespace.
type referenceGrants map[string][]*gatewayv1.ReferenceGrant

// check returns the grant that a reference depends on, if it needs one, or a problem if the reference is not permitted.
// Callers check before they look at the target, so that a status never reveals what another namespace contains.
func (g referenceGrants) check(from, to Ref) ([]model.Grant, *problem) {
	if from.Namespace == to.Namespace {
		return nil, nil
	}
	grant := grantFor(from, to)
	if !Permits(g[to.Namespace], grant) {
		kinds := string(from.Kind) + "s"
		if from.Kind == KindTrafficPolicy {
			kinds = "TrafficPolicies of the group " + v1alpha1.SchemeGroupVersion.Group
		}
		return nil, problemf(gatewayv1.RouteReasonRefNotPermitted,
			"No ReferenceGrant allows %s in namespace %s to refer to %s", kinds, from.Namespace, to)
	}
	return []model.Grant{grant}, nil
}

// grantFor describes the permission that a reference across namespaces needs.
func grantFor(from, to Ref) model.Grant {
	return model.Grant{
		FromKind:      string(from.Kind),
		FromNamespace: from.Namespace,
		ToKind:        string(to.Kind),
		ToNamespace:   to.Namespace,
		ToName:        to.Name,
	}
}

// Permits reports whether one of the ReferenceGrants allows the reference. They must be those of the namespace g.ToNamespace.
func Permits(grants []*gatewayv1.ReferenceGrant, g model.Grant) bool {
	from := gatewayv1.ReferenceGrantFrom{
		Group:     gatewayv1.GroupName,
		Kind:      gatewayv1.Kind(g.FromKind),
		Namespace: gatewayv1.Namespace(g.FromNamespace),
	}
	if Kind(g.FromKind) == KindTrafficPolicy {
		from.Group = gatewayv1.Group(v1alpha1.SchemeGroupVersion.Group)
	}
	allowsTarget := func(to gatewayv1.ReferenceGrantTo) bool {
		return to.Group == "" && string(to.Kind) == g.ToKind && (to.Name == nil || string(*to.Name) == g.ToName)
	}
	return slices.ContainsFunc(grants, func(grant *gatewayv1.ReferenceGrant) bool {
		return slices.Contains(grant.Spec.From, from) && slices.ContainsFunc(grant.Spec.To, allowsTarget)
	})
}
