package ingress

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	translator "gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// syncHandler translates the Ingresses of one instance, and creates the instance if it is a generated one.
func (c *Controller) syncHandler(ctx context.Context, key types.NamespacedName) error {
	defer c.dependencies.Prune(key)
	placements := c.placements()
	classes := placements.ClassesOn(key)
	ingresses := c.listers.IngressesOf(classes...)
	instance := c.listers.Instances.Get(key)
	if instance == nil {
		c.store.DeleteIngressSource(key)
		result := &syncResult{}
		var err error
		if len(ingresses) > 0 {
			result.refusal, err = c.createInstance(ctx, key, placements[classes[0]].Generated)
		}
		c.storeResult(key, result, ingresses)
		return err
	}

	previous := c.results.get(key).result
	if previous == nil || previous.uid != instance.UID {
		previous = &syncResult{}
	}
	result := &syncResult{uid: instance.UID, source: &proxyconfig.IngressSource{}}
	var err error
	hasGateway := instance.Status.Gateway != "" || gatewayplan.OwningGateway(instance) != nil
	switch problem := c.whyUnknown(instance, placements, previous); {
	case problem != "":
		result.source.Problem = problem
	case len(classes) == 0:
	case hasGateway && !instance.Spec.Ingress.ShareWithGateway && (instance.Status.Ingress == nil || len(ingresses) == 0):
		result.refusal = fmt.Sprintf("GatewayInstance %s serves a Gateway, and does not have spec.ingress.shareWithGateway", key)
	case !c.listers.Services.HasSynced() && (len(ingresses) > 0 || instance.Spec.Ingress != v1alpha1.IngressSpec{}):
		return nil // the caches are being filled, and then queue the instance again
	default:
		result, err = c.translate(ctx, instance, classes, ingresses, previous)
		if result == nil {
			return err
		}
	}

	result.source = withRevision(result.source, previous.source)
	c.storeResult(key, result, ingresses)
	c.store.SetIngressSource(proxyconfig.IdentityOf(instance), result.source)
	c.warnAboutSettings(instance, result)
	c.instanceQueue.AddAfter(key, c.config.Resync)
	return err
}

// withRevision returns the previous source if it is equal, so that the instance builds nothing.
func withRevision(source, previous *proxyconfig.IngressSource) *proxyconfig.IngressSource {
	if previous != nil {
		source.Revision = previous.Revision
		if reflect.DeepEqual(withHostsOnce(*source), withHostsOnce(*previous)) {
			return previous
		}
	}
	source.Revision++
	return source
}

// withHostsOnce leaves the hosts on the first server alone. All servers have the same, and DeepEqual would compare them for each.
func withHostsOnce(source proxyconfig.IngressSource) proxyconfig.IngressSource {
	source.Ports = slices.Clone(source.Ports)
	for i := 1; i < len(source.Ports); i++ {
		servers := slices.Clone(source.Ports[i].Servers)
		for j := range servers {
			servers[j].Hosts = nil
		}
		source.Ports[i].Servers = servers
	}
	return source
}

// translate reads what the Ingresses refer to, and translates them. It returns a result together with an error if some of that
// could not be read.
func (c *Controller) translate(
	ctx context.Context, instance *v1alpha1.GatewayInstance, classes []string, ingresses []*networkingv1.Ingress, previous *syncResult,
) (*syncResult, error) {
	// Read.
	ctx, cancel := context.WithTimeout(ctx, dependencies.ReadTimeout)
	defer cancel()
	reader := &reader{controller: c, instance: instance, previous: previous.data, data: dependencies.Data{}}
	result := &syncResult{uid: instance.UID, data: reader.data, selfSigned: previous.selfSigned, limits: c.memoryLimits(instance, previous)}
	input := translator.Input{Instance: instance, Ingresses: ingresses, Options: c.config.Options}
	if name := instance.Spec.Ingress.ConfigMap; name != "" {
		ref := translate.Ref{Kind: translate.KindConfigMap, NamespacedName: types.NamespacedName{Namespace: instance.Namespace, Name: string(name)}}
		err := reader.fetch(ctx, ref)
		// It may restrict access, so its absence must not bring back the defaults.
		if input.ConfigMap = reader.ConfigMap(ref.NamespacedName); input.ConfigMap == nil {
			result.source = &proxyconfig.IngressSource{Problem: cmp.Or(err, fmt.Errorf("%s of spec.ingress.configMap does not exist", ref)).Error()}
			return result, err
		}
	}
	result.parsed = translator.Parse(input, previous.parsed)
	readErr := reader.fetch(ctx, result.parsed.DataRefs()...)
	if result.selfSigned == nil {
		generated, err := translator.NewSelfSigned(time.Now())
		if err != nil {
			return nil, err
		}
		result.selfSigned = cmp.Or(reader.ServedKeyPair(translator.SelfSignedName), generated)
	}

	// Compute.
	environment := translator.Environment{Objects: reader, SelfSigned: result.selfSigned, Limits: result.limits, Now: time.Now()}
	result.translation = translator.Translate(result.parsed, environment, previous.translation)
	result.source = result.translation.Source(instance, classes, c.config.Options)
	if readErr != nil {
		result.source.Problem = readErr.Error()
	}
	return result, readErr
}

// whyUnknown says why the operator may not see all that the instance serves. A mistake in its flags or roles must not drop every host.
func (c *Controller) whyUnknown(instance *v1alpha1.GatewayInstance, placements translator.Placements, previous *syncResult) string {
	status := instance.Status.Ingress
	if status == nil || dropsUnwatched(instance) {
		return ""
	}
	remedy := fmt.Sprintf("Correct that, or annotate the instance with %s=true", v1alpha1.AnnotationDropUnwatched)
	if !c.listers.Ingresses.HasSynced() || !c.listers.IngressClasses.HasSynced() {
		return "the operator's role does not allow it to list Ingresses and IngressClasses. " + remedy
	}
	for _, class := range status.Classes {
		c.dependencies.Track(nameOf(instance), translate.Ref{Kind: translator.KindIngressClass, NamespacedName: types.NamespacedName{Name: class}})
		if placement, served := placements[class]; (!served || placement.Problem != "") && len(c.listers.IngressesOf(class)) > 0 {
			return fmt.Sprintf("IngressClass %s still has Ingresses, but is missing, is not valid or is no longer served. %s", class, remedy)
		}
	}
	// The flag cannot change while the operator runs.
	if previous.translation == nil {
		if unwatched := slices.DeleteFunc(c.store.ServedNamespaces(proxyconfig.IdentityOf(instance)), c.listers.Watches); len(unwatched) > 0 {
			return fmt.Sprintf("the instance has backends in namespaces that --namespaces does not list: %s. %s", strings.Join(unwatched, ", "), remedy)
		}
	}
	return ""
}

func dropsUnwatched(instance *v1alpha1.GatewayInstance) bool {
	return instance.Annotations[v1alpha1.AnnotationDropUnwatched] == "true"
}

// createInstance returns why the Ingresses of a missing instance are not served, unless it is on its way.
func (c *Controller) createInstance(ctx context.Context, key types.NamespacedName, generated bool) (refusal string, err error) {
	switch {
	case !c.listers.Watches(key.Namespace):
		return fmt.Sprintf("its class runs on GatewayInstance %s, whose namespace --namespaces does not list. Name another in the class's parameters", key), nil
	case !generated:
		return fmt.Sprintf("GatewayInstance %s, which its class names, does not exist", key), nil
	}
	instance := translator.GeneratedInstance(key, c.config.ServiceType)
	_, err = c.config.Gatehouse.GatehouseV1alpha1().GatewayInstances(key.Namespace).Create(ctx, instance, metav1.CreateOptions{})
	if err == nil || apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return "", nil
	}
	err = fmt.Errorf("creating GatewayInstance %s: %w", key, err)
	return "there is an error in " + err.Error(), err
}

func consumerOf(instance types.NamespacedName) budget.Consumer {
	return budget.Consumer{Namespace: instance.Namespace, Name: instance.Name, Ingresses: true}
}

// memoryLimits counts a higher limit for the proxies only after its rollout, because the old pods could not hold more.
func (c *Controller) memoryLimits(instance *v1alpha1.GatewayInstance, previous *syncResult) budget.Limits {
	limits := budget.Limits{Proxy: gatewayplan.ProxyMemoryLimit(instance), OperatorShare: c.memory.Share(consumerOf(nameOf(instance)))}
	if gatewayplan.RaiseAwaitsRollout(instance, previous.limits.Proxy) {
		limits.Proxy = previous.limits.Proxy
		c.instanceQueue.AddAfter(nameOf(instance), gatewayplan.RolloutRetry)
	}
	return limits
}

// storeResult stores the result, records its demand for memory, and queues the statuses that it affects.
func (c *Controller) storeResult(key types.NamespacedName, result *syncResult, ingresses []*networkingv1.Ingress) {
	c.enqueueStatuses(c.results.setResult(key, result, ingresses))
	switch {
	case result.translation != nil:
		c.memory.Record(consumerOf(key), result.translation.Memory.OperatorDemand, result.limits.OperatorShare)
	case !result.held():
		c.memory.Record(consumerOf(key), 0, 0)
	}
}
