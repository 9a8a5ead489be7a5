package translate

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// referenceGrants holds ReferenceGrants by their namespace.
type referenceGrants map[string][]*gatewayv1.ReferenceGrant

// A grantIndex goes through the grants of a namespace once for each kind and namespace that refers to it.
type grantIndex struct {
	grants referenceGrants
	// targets has keys without a ToKind and a ToName.
	targets map[model.Grant]sets.Set[grantTarget]
}

// grantTarget is one object, or all objects of a kind.
type grantTarget struct {
	kind, name string
	all        bool
}

func newGrantIndex(grants referenceGrants) *grantIndex {
	return &grantIndex{grants: grants, targets: map[model.Grant]sets.Set[grantTarget]{}}
}

// permits is like Permits.
func (x *grantIndex) permits(g model.Grant) bool {
	key := model.Grant{FromKind: g.FromKind, FromNamespace: g.FromNamespace, ToNamespace: g.ToNamespace}
	targets := x.targets[key]
	if targets == nil {
		targets = sets.New(slices.Collect(grantedTargets(x.grants[g.ToNamespace], g))...)
		x.targets[key] = targets
	}
	return targets.HasAny(targetsThatAllow(g)...)
}

// check returns the grant that a reference depends on, if it needs one, or a problem if the reference is not permitted.
// Callers check before they look at the target, so that a status never reveals what another namespace contains.
func (x *grantIndex) check(from, to Ref) ([]model.Grant, *problem) {
	if from.Namespace == to.Namespace {
		return nil, nil
	}
	grant := grantFor(from, to)
	if !x.permits(grant) {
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
	wanted := targetsThatAllow(g)
	for target := range grantedTargets(grants, g) {
		if slices.Contains(wanted, target) {
			return true
		}
	}
	return false
}

func targetsThatAllow(g model.Grant) []grantTarget {
	return []grantTarget{{kind: g.ToKind, all: true}, {kind: g.ToKind, name: g.ToName}}
}

// grantedTargets yields what the ReferenceGrants open to the kind and namespace from which g refers.
func grantedTargets(grants []*gatewayv1.ReferenceGrant, g model.Grant) iter.Seq[grantTarget] {
	from := gatewayv1.ReferenceGrantFrom{
		Group:     gatewayv1.GroupName,
		Kind:      gatewayv1.Kind(g.FromKind),
		Namespace: gatewayv1.Namespace(g.FromNamespace),
	}
	if Kind(g.FromKind) == KindTrafficPolicy {
		from.Group = gatewayv1.Group(v1alpha1.SchemeGroupVersion.Group)
	}
	return func(yield func(grantTarget) bool) {
		for _, grant := range grants {
			if !slices.Contains(grant.Spec.From, from) {
				continue
			}
			for _, to := range grant.Spec.To {
				if to.Group == "" && !yield(grantTarget{kind: string(to.Kind), name: string(ptr.Deref(to.Name, "")), all: to.Name == nil}) {
					return
				}
			}
		}
	}
}
