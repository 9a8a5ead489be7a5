package multicluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
)

// takenNameRetry is how often a name that is taken is tried again. The caches hold only shadows, so no event tells when it is free.
const takenNameRetry = 10 * time.Second

var errNameTaken = errors.New("exists in the member, and is not a shadow of this hub")

// An intent is what one member should have of one source.
type intent struct {
	// template is nil if the shadows should be deleted.
	template  *template
	sourceUID types.UID
	replicas  *int32
	// failure is why the last attempt failed. The member's mutex guards it.
	failure error
}

func (i *intent) revision() string {
	if i.template == nil {
		return ""
	}
	return i.template.revision
}

// setIntent replaces the intent for a source. With nil, the shadows are left as they are.
func (m *member) setIntent(key types.NamespacedName, next *intent) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.intents[key]
	if next == nil {
		delete(m.intents, key)
		return
	}
	m.intents[key] = next
	if before != nil && before.revision() == next.revision() {
		next.failure = before.failure
	}
	m.queue.Add(key)
}

func (m *member) failureOf(key types.NamespacedName) (revision string, failure error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if current := m.intents[key]; current != nil {
		return current.revision(), current.failure
	}
	return "", nil
}

// syncShadows carries out the intent for one source.
func (m *member) syncShadows(ctx context.Context, key types.NamespacedName) error {
	m.mu.Lock()
	wanted := m.intents[key]
	m.mu.Unlock()
	s := m.link.Load().session
	if wanted == nil || s == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()

	var err error
	if wanted.template == nil {
		err = s.deleteShadows(ctx, key)
	} else {
		err = s.applyShadows(ctx, key, wanted)
	}
	if s.ctx.Err() != nil {
		return nil // the next session queues every source
	}
	if apierrors.IsConflict(err) {
		return err
	}
	m.recordFailure(key, wanted, err)
	if errors.Is(err, errNameTaken) {
		m.queue.AddAfter(key, takenNameRetry)
		return nil
	}
	return err
}

// recordFailure queues the source only when a failure begins, ends or becomes one of another kind, since each of its syncs queues the member again.
func (m *member) recordFailure(key types.NamespacedName, attempted *intent, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	current := m.intents[key]
	if current == nil || current.revision() != attempted.revision() {
		return
	}
	before := current.failure
	if (before == nil) != (err == nil) || errors.Is(before, errNameTaken) != errors.Is(err, errNameTaken) || isRefusal(before) != isRefusal(err) {
		current.failure = err
		m.hub.queue.Add(key)
	}
}

// deleteShadows deletes the Gateway only after the instance, whose pods need their routes while they drain.
func (s *session) deleteShadows(ctx context.Context, key types.NamespacedName) (err error) {
	only := func(shadow metav1.Object) metav1.DeleteOptions {
		return *metav1.NewPreconditionDeleteOptions(string(shadow.GetUID()))
	}
	switch found := s.shadowsOf(key); {
	case found.instance != nil && found.instance.DeletionTimestamp == nil:
		err = s.gatehouse.GatehouseV1alpha1().GatewayInstances(key.Namespace).Delete(ctx, key.Name, only(found.instance))
	case found.instance == nil && found.gateway != nil && found.gateway.DeletionTimestamp == nil:
		err = s.gatewayAPI.GatewayV1().Gateways(key.Namespace).Delete(ctx, key.Name, only(found.gateway))
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

type object interface {
	comparable
	metav1.Object
}

type shadowClient[T object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

// applyShadows writes neither shadow if the name of one is taken.
func (s *session) applyShadows(ctx context.Context, key types.NamespacedName, wanted *intent) error {
	instances := s.gatehouse.GatehouseV1alpha1().GatewayInstances(key.Namespace)
	gateways := s.gatewayAPI.GatewayV1().Gateways(key.Namespace)
	cached := s.shadowsOf(key)
	instance, instanceErr := findShadow(ctx, s, instances, "GatewayInstance", key, wanted, cached.instance)
	gateway, gatewayErr := findShadow(ctx, s, gateways, "Gateway", key, wanted, cached.gateway)
	if err := cmp.Or(instanceErr, gatewayErr); err != nil {
		return err
	}

	nextInstance := cmp.Or(instance, &v1alpha1.GatewayInstance{}).DeepCopy()
	nextInstance.Spec = *wanted.template.Instance.DeepCopy()
	nextInstance.Spec.Replicas = cmp.Or(wanted.replicas, nextInstance.Spec.Replicas)
	nextInstance = gatewayplan.WithRecordedDefaults(nextInstance)
	s.mark(nextInstance, key, wanted)
	if err := writeShadow(ctx, s, instances, instance, nextInstance, instance != nil && equality.Semantic.DeepEqual(instance.Spec, nextInstance.Spec)); err != nil {
		return err
	}

	nextGateway := cmp.Or(gateway, &gatewayv1.Gateway{}).DeepCopy()
	nextGateway.Spec = *wanted.template.Gateway.DeepCopy()
	infrastructure := ptr.Deref(nextGateway.Spec.Infrastructure, gatewayv1.GatewayInfrastructure{})
	infrastructure.ParametersRef = &gatewayv1.LocalParametersReference{Group: gatewayv1.Group(v1alpha1.SchemeGroupVersion.Group), Kind: "GatewayInstance", Name: key.Name}
	nextGateway.Spec.Infrastructure = &infrastructure
	s.mark(nextGateway, key, wanted)
	return writeShadow(ctx, s, gateways, gateway, nextGateway, gateway != nil && equality.Semantic.DeepEqual(gateway.Spec, nextGateway.Spec))
}

// findShadow returns nil if the name is free. It also recognises a shadow that has lost its label.
func findShadow[T object](
	ctx context.Context, s *session, client shadowClient[T], kind string, key types.NamespacedName, wanted *intent, cached T,
) (none T, err error) {
	if cached != none {
		return cached, nil
	}
	live, err := client.Get(ctx, key.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return none, nil
	case err != nil:
		return none, err
	case live.GetLabels()[v1alpha1.LabelHub] != s.hubID && live.GetAnnotations()[v1alpha1.AnnotationSourceUID] != string(wanted.sourceUID):
		return none, fmt.Errorf("%s %s %w", kind, key, errNameTaken)
	}
	return live, nil
}

func (s *session) mark(shadow metav1.Object, key types.NamespacedName, wanted *intent) {
	shadow.SetNamespace(key.Namespace)
	shadow.SetName(key.Name)
	shadow.SetLabels(labels.Merge(shadow.GetLabels(), labels.Set{v1alpha1.LabelHub: s.hubID}))
	shadow.SetAnnotations(labels.Merge(shadow.GetAnnotations(), labels.Set{
		v1alpha1.AnnotationSourceUID:        string(wanted.sourceUID),
		v1alpha1.AnnotationSourceGeneration: strconv.FormatInt(wanted.template.generation, 10),
		v1alpha1.AnnotationSourceRevision:   wanted.template.revision,
	}))
}

func writeShadow[T object](ctx context.Context, s *session, client shadowClient[T], current, next T, sameSpec bool) (err error) {
	var none T
	if current == none {
		_, err = client.Create(ctx, next, metav1.CreateOptions{FieldManager: fieldManager})
		return err
	}
	written, _ := s.written.Load(current.GetUID())
	sameMetadata := maps.Equal(current.GetLabels(), next.GetLabels()) && maps.Equal(current.GetAnnotations(), next.GetAnnotations())
	if current.GetDeletionTimestamp() != nil || sameMetadata && (sameSpec || written == current.GetGeneration()) {
		return nil
	}
	if next, err = client.Update(ctx, next, metav1.UpdateOptions{FieldManager: fieldManager}); err == nil {
		s.written.Store(next.GetUID(), next.GetGeneration())
	}
	return err
}
