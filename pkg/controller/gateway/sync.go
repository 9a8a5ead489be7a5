package gateway

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

const (
	// policyWatchRetry is how soon a sync checks again whether the watches of policies have caught up.
	policyWatchRetry = 50 * time.Millisecond
	// policyWatchGrace is how long a Gateway waits for them before it is reported as held. A watch can take 30 s to reconnect.
	policyWatchGrace = time.Minute
	// newLeaderWatchGrace applies before a Gateway's first translation, while its instance is neither served nor repaired.
	newLeaderWatchGrace = 5 * time.Second
)

// syncHandler translates one Gateway, stores the result for its source and statuses, and creates or deletes its generated instance.
func (c *Controller) syncHandler(ctx context.Context, key types.NamespacedName) error {
	defer c.dependencies.Prune(key)
	gateway := c.listers.Gateways.Get(key)
	if gateway == nil {
		c.storeResult(key, nil, nil)
		return nil
	}
	previous := c.results.get(key).result
	if previous == nil || previous.uid != gateway.UID {
		previous = &syncResult{}
	}

	reader := c.readerFor(key)
	selector := c.selector(reader)
	selection := selector.Select(gateway)
	if !selector.Serves(gateway) {
		moved := selection.Generated != nil && selector.MovedToOtherController(gateway, selection.Generated)
		c.storeResult(key, gateway, &syncResult{uid: gateway.UID, foreign: true})
		if moved {
			return c.deleteInstance(ctx, gateway, selection.Generated)
		}
		return nil
	}

	// Read.
	readCtx, cancel := context.WithTimeout(ctx, dependencies.ReadTimeout)
	defer cancel()
	if err := c.listers.CheckPolicyWatches(readCtx); err != nil {
		return c.waitForPolicyWatches(gateway, selection, previous, err)
	}
	parameters, err := selector.ParametersFor(gateway, selection.Instance)
	if err != nil {
		c.hold(gateway, selection, previous, err)
		return nil // an event of the class or its parameters queues the Gateway again
	}
	hidesUDPRoutes := c.listers.HidesUDPRoutes() // This is read first, because the cache may fill in between.
	input := translate.Read(gateway, parameters, reader)
	input.UseRateLimitStoreOf(selection.Instance)
	for _, ref := range input.DataRefs {
		c.dependencies.Track(key, ref)
	}
	data, readErr := c.fetcher.Fetch(readCtx, input.DataRefs, previous.data)
	data.AddTo(input)
	input.ServedKeyPair = c.servedKeyPairsOf(selection.Instance)
	if selection.Instance != nil {
		input.ServedHostUsers = c.store.ServedHostUsers(proxyconfig.IdentityOf(selection.Instance))
	}
	input.HidesUDPRoutes = hidesUDPRoutes
	input.ExternalNames = c.config.ExternalNames
	input.SharedWithIngresses = gatewayplan.SharesWithIngresses(selection.Instance)
	input.Limits = c.memoryLimits(gateway, selection.Instance, previous)

	// Compute.
	translation := translate.Translate(input, previous.translation, time.Now())
	plan := gatewayplan.New(gateway, parameters, selection, translation, c.config.planOptions())
	if plan.Source != nil {
		plan.Source.Namespaces = c.namespacesInUse(key)
	}
	result := newSyncResult(plan, data, previous)
	result.limits = input.Limits
	if unwatched := c.unwatchedNamespaces(selection.Instance, previous); len(unwatched) > 0 {
		result.source = proxyconfig.Source{Gateway: plan.Source, LacksNamespaces: true, Problem: unwatchedProblem(unwatched)}
	} else if hidesUDPRoutes && c.wouldDropUDPRoutes(selection.Instance, plan.Source) {
		readErr = errUDPRoutesHidden
		result.source = proxyconfig.Source{Gateway: plan.Source, LacksNamespaces: true, Problem: readErr.Error()}
	} else if readErr != nil {
		result.source = proxyconfig.Source{Gateway: plan.Source, Problem: readErr.Error()}
	}

	// Write.
	c.storeResult(key, gateway, result)
	c.enqueueDefaults(selection.Instance, parameters)
	c.gatewayQueue.AddAfter(key, c.config.Resync)
	if !translation.RecheckAt.IsZero() {
		c.gatewayQueue.AddAfter(key, time.Until(translation.RecheckAt))
	}
	if result.held() {
		return readErr // a translation that lacks some of its input is no reason to create or delete anything
	}
	return c.applyPlan(ctx, plan, result)
}

// applyPlan creates or deletes the Gateway's generated instance. It stores a failure to create one, for the Gateway's status.
func (c *Controller) applyPlan(ctx context.Context, plan gatewayplan.Plan, result *syncResult) error {
	if plan.Delete != nil {
		return c.deleteInstance(ctx, plan.Gateway, plan.Delete)
	}
	if !plan.Create {
		return nil
	}
	err := c.createInstance(ctx, plan.Gateway, plan.Instance)
	if err != nil {
		failed := *result
		failed.createErr = err
		c.storeResult(nameOf(plan.Gateway), plan.Gateway, &failed)
	}
	return err
}

func newSyncResult(plan gatewayplan.Plan, data dependencies.Data, previous *syncResult) *syncResult {
	result := &syncResult{uid: plan.Gateway.UID, generation: plan.Gateway.Generation, translation: plan.Translation, data: data}
	if plan.Instance == nil {
		return result
	}
	result.instance = plan.Instance.Name
	result.instanceUID = plan.Instance.UID
	result.paused = plan.Instance.Spec.Paused
	result.source = proxyconfig.Source{Kind: proxyconfig.SourceGateway, Gateway: plan.Source}
	// An unchanged source keeps its pointer, so the instance builds nothing and the Gateway does not become Pending.
	if previous.isFor(plan.Instance) && reflect.DeepEqual(previous.source, result.source) {
		result.source = previous.source
	}
	return result
}

// waitForPolicyWatches keeps the Gateway's previous result and retries. If the wait goes on, it reports the Gateway as held.
func (c *Controller) waitForPolicyWatches(gateway *gatewayv1.Gateway, selection gatewayplan.Selection, previous *syncResult, cause error) error {
	key := nameOf(gateway)
	deadline := c.startedAt.Add(newLeaderWatchGrace)
	if previous.translation != nil {
		deadline = c.results.policyWaitStart(key).Add(policyWatchGrace)
	}
	held := time.Now().After(deadline)
	if held {
		c.hold(gateway, selection, previous, cause)
	}
	if held || !errors.Is(cause, informers.ErrCacheBehind) {
		c.gatewayQueue.AddAfter(key, newLeaderWatchGrace) // the backoff alone grows to half a minute
		return cause
	}
	c.gatewayQueue.AddAfter(key, policyWatchRetry)
	return nil
}

// hold stores a result without a translation, so that the proxies keep what they have.
func (c *Controller) hold(gateway *gatewayv1.Gateway, selection gatewayplan.Selection, previous *syncResult, cause error) {
	result := &syncResult{uid: gateway.UID, generation: gateway.Generation, source: proxyconfig.Source{Problem: cause.Error()}}
	if selection.Instance != nil {
		result.instance = selection.Instance.Name
		result.instanceUID = selection.Instance.UID
		if previous.isFor(selection.Instance) {
			result.limits = previous.limits // a higher limit must still wait for its rollout when the hold ends
		}
	}
	c.storeResult(nameOf(gateway), gateway, result)
}

// storeResult stores the result, and queues the instances and statuses that it affects.
// The Gateway and the result are nil after a deletion.
func (c *Controller) storeResult(key types.NamespacedName, gateway *gatewayv1.Gateway, result *syncResult) {
	instances := []string{c.results.setResult(key, result)}
	if gateway != nil {
		instances = append(instances, result.instance)
		for _, candidate := range gatewayplan.Candidates(gateway) {
			instances = append(instances, candidate.Name)
		}
	}
	for _, instance := range c.untrackedReader().InstancesServing(key) {
		instances = append(instances, instance.Name)
	}
	slices.Sort(instances)
	for _, name := range slices.Compact(instances) {
		if name != "" {
			c.sourceQueue.AddUrgent(types.NamespacedName{Namespace: key.Namespace, Name: name})
		}
	}

	c.recordMemory(key, result)

	// This is slow with thousands of routes, so it comes after the instances have been queued.
	c.enqueueStatuses(key, c.results.indexStatuses(key))
}

func (c *Controller) servedKeyPairsOf(instance *v1alpha1.GatewayInstance) proxyconfig.KeyPairLookup {
	if instance == nil {
		return nil
	}
	return c.servedKeyPairs(proxyconfig.IdentityOf(instance))
}

// namespacesInUse returns the other watched namespaces from which this sync has read.
func (c *Controller) namespacesInUse(gateway types.NamespacedName) []string {
	namespaces := sets.List(c.dependencies.NamespacesOf(gateway))
	return slices.DeleteFunc(namespaces, func(namespace string) bool { return !c.listers.Watches(namespace) })
}

// unwatchedNamespaces returns the namespaces that the instance uses, and that this operator cannot see.
// Applying the translation would drop their routes and certificates, which a mistake in --namespaces must not do.
func (c *Controller) unwatchedNamespaces(instance *v1alpha1.GatewayInstance, previous *syncResult) []string {
	alreadyApplied := instance != nil && previous.source.Kind == proxyconfig.SourceGateway && previous.instanceUID == instance.UID
	if instance == nil || len(c.config.Namespaces) == 0 || alreadyApplied || dropsUnwatched(instance) {
		return nil
	}
	// A status that an earlier release wrote lists no namespaces, so those of the served backends count too.
	inUse := sets.New(c.store.ServedNamespaces(proxyconfig.IdentityOf(instance))...).Insert(instance.Status.GatewayNamespaces...)
	return slices.DeleteFunc(sets.List(inUse), c.listers.Watches)
}

var errUDPRoutesHidden = errors.New("the proxies serve UDPRoutes, which the operator's role no longer allows it to list. " +
	"Restore the permission, or remove the Gateway's UDP listeners")

// wouldDropUDPRoutes keeps a mistake in RBAC from emptying a UDP listener. Both arguments may be nil.
func (c *Controller) wouldDropUDPRoutes(instance *v1alpha1.GatewayInstance, source *proxyconfig.GatewaySource) bool {
	isUDP := func(port model.Port) bool { return port.Protocol == model.UDP }
	return instance != nil && source != nil && slices.ContainsFunc(source.Ports, isUDP) && c.store.ServesUDP(proxyconfig.IdentityOf(instance))
}

func dropsUnwatched(instance *v1alpha1.GatewayInstance) bool {
	return instance.Annotations[v1alpha1.AnnotationDropUnwatched] == "true"
}

func unwatchedProblem(namespaces []string) string {
	return fmt.Sprintf("the Gateway uses objects in namespaces that --namespaces does not list: %s. "+
		"Correct the flag, or annotate the instance with %s=true",
		strings.Join(namespaces, ", "), v1alpha1.AnnotationDropUnwatched)
}
