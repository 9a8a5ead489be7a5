package multicluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/registry"
)

var errNoRegistry = errors.New("the hub's operator has no --dns-server")

// probeMembers sets the healthy addresses of each member.
func (c *Controller) probeMembers(key types.NamespacedName, source *v1alpha1.MultiClusterGateway, placements []*placement) {
	if source.Spec.DNS == nil || c.config.Registry == nil || source.DeletionTimestamp != nil {
		c.prober.watch(key, nil)
		return
	}
	request := source.Spec.DNS.Probe
	request.Host = cmp.Or(request.Host, c.config.Registry.Name(source.Namespace, source.Spec.DNS.Name))
	// A member is published again only after its status has stopped counting down to the deletion of its shadows.
	placements = slices.DeleteFunc(slices.Clone(placements), func(p *placement) bool { return p.stored.WithdrawnTime != nil })
	var targets []target
	for _, p := range placements {
		for _, address := range p.status.Addresses {
			targets = append(targets, target{HealthProbe: request, address: address})
		}
	}
	verdicts := c.prober.watch(key, targets)
	for _, p := range placements {
		for _, address := range p.status.Addresses {
			switch v := verdicts[target{HealthProbe: request, address: address}]; {
			case v.failure != "":
				p.probeFailure = fmt.Sprintf("%s: %s", address, v.failure)
			case v.passes:
				p.healthy = append(p.healthy, address)
			default:
				p.unprobed = append(p.unprobed, address)
			}
		}
	}
}

func publishedIn(status *v1alpha1.MultiClusterGatewayStatus) []string {
	if status.DNS == nil {
		return nil
	}
	return status.DNS.Addresses
}

// addressesToPublish is empty only before any member has been healthy. A leaving member stays in while no other is.
// An address without a verdict, as on a new leader, stays as it is.
func addressesToPublish(placements []*placement, published []string) []string {
	for _, candidates := range [][]*placement{staying(placements), placements} {
		healthy, unprobed := sets.New[string](), sets.New[string]()
		for _, p := range candidates {
			healthy.Insert(p.healthy...)
			unprobed.Insert(p.unprobed...)
		}
		unprobed = unprobed.Intersection(sets.New(published...))
		if healthy.Len() > 0 {
			return sets.List(healthy.Union(unprobed))
		}
		if unprobed.Len() > 0 {
			return published
		}
	}
	// If every probe fails, the fault may be the probe's or the hub's. The last member to fail must not get all the traffic.
	addresses := sets.New(published...)
	for _, p := range staying(placements) {
		if len(published) > 0 && len(p.unprobed) == 0 && p.stored.WithdrawnTime == nil && p.shadows.areProgrammed() {
			addresses.Insert(p.status.Addresses...)
		}
	}
	return sets.List(addresses)
}

// syncDNS brings the name up to date, and records that in status.
func (c *Controller) syncDNS(ctx context.Context, key types.NamespacedName, source *v1alpha1.MultiClusterGateway, placements []*placement, status *v1alpha1.MultiClusterGatewayStatus) error {
	if source.Spec.DNS == nil {
		return nil
	}
	record := registry.Record{Namespace: source.Namespace, Name: source.Spec.DNS.Name, UID: string(source.UID)}
	if source.DeletionTimestamp != nil {
		return c.removeName(ctx, source, record, status)
	}
	if c.config.Registry == nil {
		return errNoRegistry
	}
	addresses := addressesToPublish(placements, publishedIn(status))
	// The checked time is cleared first, so that a failed or an unrecorded update is followed by another.
	checkedAt := c.swapCheckedAt(key, time.Time{})
	withdraws := slices.ContainsFunc(placements, func(p *placement) bool { return p.leaving && p.status.HasShadows && p.status.WithdrawnTime == nil })
	changed := !slices.Equal(addresses, publishedIn(status))
	if len(addresses) > 0 && (changed || withdraws || time.Since(checkedAt) >= c.config.Resync/2) {
		for _, address := range addresses {
			if ip, err := netip.ParseAddr(address); err == nil {
				record.Addresses = append(record.Addresses, ip)
			}
		}
		if err := c.config.Registry.Ensure(ctx, record, status.DNS != nil); err != nil {
			return err
		}
		status.DNS = &v1alpha1.PublishedName{Name: c.config.Registry.Name(record.Namespace, record.Name), Addresses: addresses}
		checkedAt = time.Now()
	}
	if !changed {
		c.swapCheckedAt(key, checkedAt)
	}
	return nil
}

func (c *Controller) removeName(ctx context.Context, source *v1alpha1.MultiClusterGateway, record registry.Record, status *v1alpha1.MultiClusterGatewayStatus) error {
	switch {
	case source.Annotations[v1alpha1.AnnotationAbandonDNS] == "true":
	case c.config.Registry != nil:
		if err := c.config.Registry.Remove(ctx, record); err != nil {
			return err
		}
	case status.DNS != nil:
		return errNoRegistry
	}
	status.DNS = nil
	return nil
}

func (c *Controller) swapCheckedAt(key types.NamespacedName, at time.Time) (before time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before = c.checkedAt[key]
	c.checkedAt[key] = at
	if at.IsZero() {
		delete(c.checkedAt, key)
	}
	return before
}

// othersServe reports whether clients can do without the leaving members.
func othersServe(source *v1alpha1.MultiClusterGateway, placements []*placement) bool {
	serves := func(p *placement) bool {
		return len(p.healthy) > 0 || source.Status.DNS == nil && p.shadows.areProgrammed()
	}
	return source.DeletionTimestamp != nil || slices.ContainsFunc(staying(placements), serves)
}

// withdraw starts the countdown of each leaving member, or cancels it if the others have failed. The name must be up to date.
func withdraw(source *v1alpha1.MultiClusterGateway, placements []*placement) {
	served := othersServe(source, placements)
	undecided := slices.ContainsFunc(staying(placements), func(p *placement) bool { return len(p.unprobed) > 0 || p.isConnecting() })
	for _, p := range placements {
		switch {
		case !p.leaving || !p.status.HasShadows:
		case served && p.status.WithdrawnTime == nil:
			p.status.WithdrawnTime = new(metav1.Now())
		case !served && !undecided && p.shadows.complete():
			p.status.WithdrawnTime = nil
		}
	}
}
