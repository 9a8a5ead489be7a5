package multicluster

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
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
	// revoked is true if the platform team does not let the namespace use the member. No pause holds that back.
	revoked bool
	// shadows are known only while the member is reachable.
	shadows shadows
	// failure is why the member has refused failedRevision.
	failure        error
	failedRevision string

	// stored is the member's entry in the source's status. Only what it records may be acted on. status is the next entry.
	stored, status v1alpha1.MemberStatus
	// healthy are the addresses that pass the probe, and probeFailure is why another does not. unprobed have no verdict yet.
	healthy, unprobed []string
	probeFailure      string
	intent            *intent
}

func (p *placement) isReachable() bool  { return p.session != nil }
func (p *placement) isConnecting() bool { return p.session == nil && p.problem == "" }

// placementsOf returns the members that the source selects, or that may have its shadows, sorted by name.
// With a selector that is not valid, every member stays as it is.
func placementsOf(source *v1alpha1.MultiClusterGateway, members map[string]*member, drainTime time.Duration) (placements []*placement, selectorErr error) {
	selector, selectorErr := metav1.LabelSelectorAsSelector(&source.Spec.MemberSelector)
	key := cache.MetaObjectToName(source).AsNamespacedName()
	stored := map[string]v1alpha1.MemberStatus{}
	for _, status := range source.Status.Members {
		stored[status.Name] = status
	}
	for _, name := range sets.List(sets.KeySet(stored).Insert(slices.Collect(maps.Keys(members))...)) {
		p := &placement{member: members[name], stored: stored[name], revoked: true, link: link{problem: "its Secret does not exist"}}
		if i := slices.IndexFunc(source.Spec.Members, func(s v1alpha1.MemberSettings) bool { return s.Name == name }); i >= 0 {
			p.MemberSettings = source.Spec.Members[i]
		}
		p.Name = name
		if p.member != nil {
			p.link = *p.member.link.Load()
			p.failedRevision, p.failure = p.member.failureOf(key)
			secret := p.member.secret.Load()
			p.revoked = !lists(secret.Annotations[v1alpha1.AnnotationMemberNamespaces], source.Namespace)
			p.selected = selectorErr == nil && selector.Matches(labels.Set(secret.Labels))
		}
		if p.isReachable() {
			p.shadows = p.session.shadowsOf(key)
		}
		switch {
		case source.DeletionTimestamp != nil || p.revoked:
			p.selected = false
			p.leaving = true
		case source.Spec.Paused || selectorErr != nil:
			p.selected = p.stored.Name != ""
			p.leaving = p.stored.Leaving || !p.selected
		default:
			p.leaving = !p.selected || p.Drain
		}
		placements = append(placements, p)
	}
	disownSharedShadows(placements)
	for _, p := range placements {
		p.status = p.observe(source, drainTime)
	}
	return slices.DeleteFunc(placements, func(p *placement) bool { return !p.selected && !p.status.HasShadows }), selectorErr
}

// disownSharedShadows keeps a leaving member from deleting the shadows of one that stays. Both see the same objects if a
// Kubernetes cluster has joined under two names, as when a member is renamed.
func disownSharedShadows(placements []*placement) {
	kept := sets.New[types.UID]()
	for _, p := range staying(placements) {
		for _, shadow := range p.shadows.objects() {
			kept.Insert(shadow.GetUID())
		}
	}
	for _, p := range placements {
		if p.leaving && slices.ContainsFunc(p.shadows.objects(), func(shadow metav1.Object) bool { return kept.Has(shadow.GetUID()) }) {
			p.shadows = shadows{}
		}
	}
}

// observe returns the member's next status, without its conditions.
func (p *placement) observe(source *v1alpha1.MultiClusterGateway, drainTime time.Duration) v1alpha1.MemberStatus {
	status := *p.stored.DeepCopy()
	status.Name = p.Name
	status.Leaving = p.leaving
	drained := !p.stored.HasShadows || p.stored.WithdrawnTime != nil && time.Since(p.stored.WithdrawnTime.Time) >= drainTime
	// The shadows in a reachable member can be left only by a source that goes away, since they are otherwise found again.
	canBeLeft := source.DeletionTimestamp != nil || !p.isReachable() && !p.isConnecting()
	switch {
	case p.leaving && drained && canBeLeft && isAbandoned(source, p.Name):
		status.HasShadows = false
		status.Addresses = nil
	case p.isReachable():
		status.HasShadows = !p.leaving || p.shadows.exist()
		status.Addresses = p.shadows.addresses()
		status.AppliedGeneration = p.shadows.generation(source)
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

func isAbandoned(source *v1alpha1.MultiClusterGateway, member string) bool {
	return lists(source.Annotations[v1alpha1.AnnotationAbandonMembers], member)
}
