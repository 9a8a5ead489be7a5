package multicluster

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// A placement is one member during one sync of one source.
type placement struct {
	v1alpha1.MemberSettings
	link
	// member is nil if the Secret has gone.
	member *member
	// selected is true even for a drained member. leaving is true if it should have no shadows.
	selected, leaving bool
	// shadows are known only while the member is reachable.
	shadows shadows
	// failure is why the member has refused failedRevision.
	failure        error
	failedRevision string

	// stored is the member's entry in the source's status. Only what it records may be acted on. status is the next entry.
	stored, status v1alpha1.MemberStatus
	// healthy are the addresses that pass the probe, and probeFailure is why another does not.
	healthy      []string
	probeFailure string
	intent       *intent
}

func (p *placement) isReachable() bool  { return p.session != nil }
func (p *placement) isConnecting() bool { return p.session == nil && p.problem == "" }

// placementsOf returns the members that the source selects, or that may have its shadows, sorted by name.
// With a selector that is not valid, every member stays as it is.
func placementsOf(source *v1alpha1.MultiClusterGateway, members map[string]*member) (placements []*placement, selectorErr error) {
	selector, selectorErr := metav1.LabelSelectorAsSelector(&source.Spec.MemberSelector)
	key := cache.MetaObjectToName(source).AsNamespacedName()
	stored := map[string]v1alpha1.MemberStatus{}
	for _, status := range source.Status.Members {
		stored[status.Name] = status
	}
	for _, name := range sets.List(sets.KeySet(stored).Insert(slices.Collect(maps.Keys(members))...)) {
		p := &placement{member: members[name], stored: stored[name], link: link{problem: "its Secret does not exist"}}
		if i := slices.IndexFunc(source.Spec.Members, func(s v1alpha1.MemberSettings) bool { return s.Name == name }); i >= 0 {
			p.MemberSettings = source.Spec.Members[i]
		}
		p.Name = name
		if p.member != nil {
			p.link = *p.member.link.Load()
			p.failedRevision, p.failure = p.member.failureOf(key)
			secret := p.member.secret.Load()
			p.selected = selectorErr == nil && selector.Matches(labels.Set(secret.Labels)) &&
				lists(secret.Annotations[v1alpha1.AnnotationMemberNamespaces], source.Namespace)
		}
		if p.isReachable() {
			p.shadows = p.session.shadowsOf(key)
		}
		switch {
		case source.DeletionTimestamp != nil:
			p.selected = false
			p.leaving = true
		case source.Spec.Paused || selectorErr != nil:
			p.selected = p.stored.Name != ""
			p.leaving = p.stored.Leaving || !p.selected
		default:
			p.leaving = !p.selected || p.Drain
		}
		p.status = p.observe(source)
		if p.selected || p.status.HasShadows {
			placements = append(placements, p)
		}
	}
	return placements, selectorErr
}

// observe returns the member's next status, without its conditions.
func (p *placement) observe(source *v1alpha1.MultiClusterGateway) v1alpha1.MemberStatus {
	status := *p.stored.DeepCopy()
	status.Name = p.Name
	status.Leaving = p.leaving
	abandoned := lists(source.Annotations[v1alpha1.AnnotationAbandonMembers], p.Name)
	switch {
	case p.isReachable():
		status.HasShadows = !p.leaving || p.shadows.exist()
		status.Addresses = p.shadows.addresses()
		status.AppliedGeneration = p.shadows.generation(source)
	case p.leaving && abandoned && p.stored.WithdrawnTime != nil:
		status.HasShadows = false
		status.Addresses = nil
	}
	if !p.leaving || !status.HasShadows {
		status.WithdrawnTime = nil
	}
	return status
}

// staying returns the members that should have shadows.
func staying(placements []*placement) []*placement {
	return slices.DeleteFunc(slices.Clone(placements), func(p *placement) bool { return p.leaving })
}
