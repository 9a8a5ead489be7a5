package instance

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/children"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// A syncResult holds what the writing phases of a sync have done. The new status is computed from it.
type syncResult struct {
	// These are the children after any write. A missing one is nil.
	service    *corev1.Service
	deployment *appsv1.Deployment
	secret     secretResult

	// ports, udpPorts and proxy are the new values of those status fields.
	ports, udpPorts []int32
	proxy           v1alpha1.ProxyStatus

	config proxyconfig.Result
	dns    dnsResult

	// childrenErr joins the errors of the children, in the order in which they were applied.
	childrenErr error
}

// unchangedResult returns the result of a sync that has written nothing.
func unchangedResult(in syncContext) syncResult {
	status := &in.instance.Status
	return syncResult{service: in.service, deployment: in.deployment, ports: status.Ports, udpPorts: status.UDPPorts, proxy: status.Proxy}
}

// syncHandler reads an instance and its children from the listers, writes the children that differ, and then writes the status.
func (c *Controller) syncHandler(ctx context.Context, key cache.ObjectName) error {
	listers := c.listersOf(key.Namespace)
	instance, found := listers.instances.Get(key)
	if !found {
		c.store.Forget(key.AsNamespacedName())
		c.registrar.instanceGone(key)
		c.states.forget(key)
		return nil
	}
	id := proxyconfig.IdentityOf(instance)
	source := c.configs.Source(id)
	if instance.Status.Ingress != nil && source.Ingress == nil {
		source = proxyconfig.Source{} // with only the Gateway's side, the routes of the Ingresses would look deleted
	}
	in, err := listers.read(instance, source)
	if err != nil {
		return err
	}

	var result syncResult
	switch {
	case instance.DeletionTimestamp != nil:
		result = c.syncDeleting(ctx, in)
	case !in.source.Decided():
		return nil // the store queues the instance again once it has a source
	case instance.Spec.Paused:
		result = c.syncPaused(ctx, in)
	default:
		result = c.syncActive(ctx, in)
	}
	err = errors.Join(result.childrenErr, result.dns.err)
	if errors.Is(err, errInstanceDeleted) {
		return nil
	}
	if anyError(err, apierrors.IsConflict) {
		return err // the sync has acted on stale objects, so it has nothing to report
	}

	status := computeStatus(in, result, c.inReconnectGrace())
	c.configs.Report(id, reportedState(in, result, status))
	if err == nil && c.delayStatus(instance, status) {
		return nil
	}
	if needsRecheck(err) {
		c.queue.AddAfter(key, recheckInterval)
	}
	return errors.Join(withoutPermanent(err), c.updateStatus(ctx, result.dns.latest(instance), status))
}

// syncActive applies the instance's current generation.
func (c *Controller) syncActive(ctx context.Context, in syncContext) syncResult {
	builder := children.NewBuilder(in.instance, infrastructureOf(in))
	builder.Platform = children.Platform{OmitUserID: c.config.OmitUserID, HasPullSecret: c.config.PullSecretFile != "", AgentImage: c.config.Images.Agent}
	result := c.syncChildren(ctx, in, builder)
	result.dns = c.syncDNS(ctx, in.instance, result.service)
	return result
}

// syncChildren goes on after a child fails, as long as the others make sense without it.
func (c *Controller) syncChildren(ctx context.Context, in syncContext, builder children.Builder) syncResult {
	result := unchangedResult(in)

	var serviceErr error
	result.service, serviceErr = c.syncService(ctx, in.instance, in.service, builder)
	if serviceErr == nil {
		result.ports = builder.Infrastructure.PortNumbers()
		result.udpPorts = builder.Infrastructure.UDPPortNumbers()
	}

	result.config = c.syncConfig(in, result.service)
	result.secret = c.syncSecret(ctx, in, result.config, builder)
	result.childrenErr = errors.Join(serviceErr, invalidConfigError(result.config), result.secret.err)
	// Without its own Secret, a pod would mount whichever Secret has that name.
	if result.service == nil || result.secret.object == nil {
		return result
	}

	pullSecretErr := c.syncPullSecret(ctx, in, builder)
	var deploymentErr error
	result.deployment, result.proxy, deploymentErr = c.syncDeployment(ctx, in.instance, in.deployment, builder)
	result.childrenErr = errors.Join(result.childrenErr, pullSecretErr, deploymentErr, c.syncDisruptionBudget(ctx, in.instance, in.disruptionBudget, builder))
	return result
}

// syncPaused writes only the Secret, so that the proxies' certificate stays valid. It checks the DNS records without changing them.
func (c *Controller) syncPaused(ctx context.Context, in syncContext) syncResult {
	result := unchangedResult(in)
	result.proxy = withDeploymentUID(result.proxy, in.deployment)
	result.config = c.syncConfig(in, in.service)
	result.secret = c.syncSecret(ctx, in, result.config, pausedBuilder{instance: in.instance})
	result.childrenErr = result.secret.err
	result.dns = c.syncDNS(ctx, in.instance, in.service)
	return result
}

// syncDeleting removes the DNS records. The garbage collector removes the children, and the proxies are served until then.
func (c *Controller) syncDeleting(ctx context.Context, in syncContext) syncResult {
	result := unchangedResult(in)
	result.config = c.syncConfig(in, in.service)
	result.dns = c.finalize(ctx, in.instance)
	// The deletion can wait for long, and the Secret must lose revoked access meanwhile. A deleted Secret is not restored.
	if result.dns.err == nil && in.secret != nil && in.secret.DeletionTimestamp == nil {
		result.secret = c.syncSecret(ctx, in, result.config, pausedBuilder{instance: in.instance})
		// A missing part is not restored either, which must not keep the status from saying why the deletion waits.
		if !errors.Is(result.secret.err, errInstanceDeleted) {
			result.childrenErr = result.secret.err
		}
	}
	return result
}

// infrastructureOf returns what the Gateway adds to the children. If that is unknown, the children keep what they were last given.
func infrastructureOf(in syncContext) children.Infrastructure {
	if in.source.Kind != proxyconfig.SourceUnknown {
		return children.InfrastructureOf(in.source.Gateway)
	}
	// The Secret and the Deployment both carry the Gateway's metadata. If one has been edited, the other may still match the pods.
	// If neither matches, the Deployment is used, because whoever can edit it can already change the pods.
	var candidates []children.Infrastructure
	if in.deployment != nil {
		candidates = append(candidates, children.LastApplied(in.instance, in.service, &in.deployment.ObjectMeta))
	}
	if in.secret != nil {
		candidates = append(candidates, children.LastApplied(in.instance, in.service, &in.secret.ObjectMeta))
	}
	candidates = append(candidates, children.LastApplied(in.instance, in.service, nil))
	matchesPods := func(candidate children.Infrastructure) bool {
		return hashOf(children.NewBuilder(in.instance, candidate).Instance.Spec.Pod) == in.instance.Status.Proxy.InputHash
	}
	return candidates[max(0, slices.IndexFunc(candidates, matchesPods))]
}
