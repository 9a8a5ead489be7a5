package multicluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// ttlMargin covers the second that a stored time loses, and requests that clients have just begun.
const ttlMargin = 2 * time.Second

// syncHandler reconciles one MultiClusterGateway.
func (c *Controller) syncHandler(ctx context.Context, key types.NamespacedName) error {
	source, err := c.lister.MultiClusterGateways(key.Namespace).Get(key.Name)
	if apierrors.IsNotFound(err) {
		return c.cleanUp(ctx, key)
	}
	if err != nil {
		return err
	}
	hasFinalizer := slices.Contains(source.Finalizers, v1alpha1.FinalizerShadows)
	if !hasFinalizer && source.DeletionTimestamp == nil {
		return c.setFinalizers(ctx, source, append(slices.Clone(source.Finalizers), v1alpha1.FinalizerShadows))
	}

	// Observe.
	members := c.listMembers()
	placements, selectorErr := placementsOf(source, members, c.drainTime(source))
	c.probeMembers(key, source, placements)
	status := source.Status.DeepCopy()

	// DNS comes before the shadows, because no address may be deleted while it is published.
	dnsErr := c.syncDNS(ctx, key, source, placements, status)
	if dnsErr == nil || errors.Is(dnsErr, errNoRegistry) && status.DNS == nil {
		withdraw(source, placements)
	}

	// Tell each member what it should have.
	plan := newRollout(source, placements)
	c.setIntents(key, source, placements, plan, source.DeletionTimestamp == nil && (source.Spec.Paused || selectorErr != nil))
	for _, p := range placements {
		if p.member != nil {
			p.member.setIntent(key, p.intent)
			delete(members, p.Name)
		}
	}
	for _, other := range members {
		other.setIntent(key, nil)
	}

	// Record.
	if source.DeletionTimestamp != nil && hasFinalizer && len(placements) == 0 && dnsErr == nil {
		return c.setFinalizers(ctx, source, slices.DeleteFunc(slices.Clone(source.Finalizers), func(f string) bool { return f == v1alpha1.FinalizerShadows }))
	}
	status.Rollout = plan.status()
	report{source: source, placements: placements, rollout: plan, dnsErr: dnsErr, selectorErr: selectorErr}.fillIn(status)
	if errors.Is(dnsErr, errNoRegistry) {
		dnsErr = nil // only a restart can change that
	}
	return cmp.Or(c.updateStatus(ctx, source, status, placements), dnsErr)
}

// setIntents acts only on what the stored status records, so that a new leader knows of everything that may have happened.
func (c *Controller) setIntents(key types.NamespacedName, source *v1alpha1.MultiClusterGateway, placements []*placement, plan *rollout, held bool) {
	next := plan.next()
	served := othersServe(source, placements)
	for _, p := range placements {
		switch {
		case !p.stored.HasShadows || held && !p.revoked:
		case !p.leaving && p.isReachable():
			if t := plan.templateFor(p, next); t != nil {
				p.intent = &intent{template: t, sourceUID: source.UID, replicas: p.Replicas}
			}
		case p.leaving && p.stored.WithdrawnTime != nil:
			if left := time.Until(p.stored.WithdrawnTime.Add(c.drainTime(source))); left > 0 {
				c.queue.AddAfter(key, left)
			} else if p.shadows.exist() && (served || !p.shadows.complete()) {
				p.intent = &intent{}
			}
		}
	}
}

// drainTime is how long clients may keep using an address that has left DNS.
func (c *Controller) drainTime(source *v1alpha1.MultiClusterGateway) time.Duration {
	if source.Spec.DNS == nil {
		return 0
	}
	return c.config.TTL + ttlMargin
}

// cleanUp deletes the shadows of a source that has gone, as after a member was abandoned.
func (c *Controller) cleanUp(ctx context.Context, key types.NamespacedName) error {
	c.prober.watch(key, nil)
	c.swapCheckedAt(key, time.Time{})
	for _, m := range c.listMembers() {
		if s := m.link.Load().session; s == nil || !s.shadowsOf(key).exist() {
			m.setIntent(key, nil)
			continue
		}
		// The cache alone is no reason to take a gateway down.
		_, err := c.config.Platform.GatehouseV1alpha1().MultiClusterGateways(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			return err
		}
		m.setIntent(key, &intent{})
	}
	return nil
}

// setFinalizers patches, because an update would write the user's spec back as Go encodes it.
func (c *Controller) setFinalizers(ctx context.Context, source *v1alpha1.MultiClusterGateway, finalizers []string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string   `json:"resourceVersion"`
			Finalizers      []string `json:"finalizers"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion = source.ResourceVersion
	patch.Metadata.Finalizers = finalizers
	encoded, err := json.Marshal(patch)
	if err == nil {
		client := c.config.Platform.GatehouseV1alpha1().MultiClusterGateways(source.Namespace)
		_, err = client.Patch(ctx, source.Name, types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: fieldManager})
	}
	return ignoreNotFound(err)
}

// updateStatus adds the times at which the members were reached only if something else has changed.
func (c *Controller) updateStatus(ctx context.Context, source *v1alpha1.MultiClusterGateway, status *v1alpha1.MultiClusterGatewayStatus, placements []*placement) error {
	if equality.Semantic.DeepEqual(status, &source.Status) {
		return nil
	}
	for i, p := range placements {
		if !p.lastReached.IsZero() {
			status.Members[i].LastReachedTime = &metav1.Time{Time: p.lastReached}
		}
	}
	changed := *source
	changed.Status = *status
	_, err := c.config.Platform.GatehouseV1alpha1().MultiClusterGateways(source.Namespace).UpdateStatus(ctx, &changed, metav1.UpdateOptions{FieldManager: fieldManager})
	return ignoreNotFound(err)
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
