package instance

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

type childClient[T controller.Object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Create(ctx context.Context, object T, options metav1.CreateOptions) (T, error)
	Update(ctx context.Context, object T, options metav1.UpdateOptions) (T, error)
	Delete(ctx context.Context, name string, options metav1.DeleteOptions) error
}

// A childWriter creates, updates and deletes one child of an instance. It never writes an object that the instance does not control.
type childWriter[T controller.Object] struct {
	config *Config
	owner  *v1alpha1.GatewayInstance
	kind   string
	name   string
	client childClient[T]
	view   *controller.View[T]
	// quiet is true if creating the child causes no event.
	quiet bool
}

func (w childWriter[T]) String() string { return w.kind + " " + w.name }

// ensure creates the child, or updates it if build returns something different from what it was given.
// It returns the child as far as it is known, even after an error.
func (w childWriter[T]) ensure(ctx context.Context, current T, build func(current T) (T, error)) (child T, written bool, err error) {
	var none T
	if current == none {
		current, written, err = w.createOrGet(ctx, build)
		if written || err != nil {
			return current, written, err
		}
	}
	if current.GetDeletionTimestamp() != nil {
		return current, false, permanentErrorf(v1alpha1.ReasonChildTerminating,
			"%s is being deleted and waits for its finalizers %v. It will be created again once it is gone", w, current.GetFinalizers())
	}
	desired, err := build(current)
	if err != nil || equality.Semantic.DeepEqual(current, desired) {
		return current, false, err
	}
	updated, err := w.client.Update(ctx, desired, metav1.UpdateOptions{})
	if err != nil {
		return current, false, w.writeError("updating", err)
	}
	w.view.Wrote(updated)
	klog.FromContext(ctx).V(2).Info("Updated a child", "kind", w.kind)
	return updated, true, nil
}

// createOrGet handles a child that is not in the cache. It may still exist, either without its label or as somebody else's object.
// The first write is a create and not an apply, because an apply would take such an object over.
func (w childWriter[T]) createOrGet(ctx context.Context, build func(current T) (T, error)) (child T, created bool, err error) {
	var none T
	// A new instance skips the reads. Any other reads first, so that waiting for a name conflict to end causes no writes.
	syncedBefore := len(w.owner.Status.Conditions) > 0
	if syncedBefore {
		existing, err := w.getLive(ctx)
		if !apierrors.IsNotFound(err) {
			return existing, false, err
		}
		if err := w.confirmOwnerExists(ctx); err != nil {
			return none, false, err
		}
	}

	desired, err := build(none)
	if err != nil {
		return none, false, err
	}
	child, err = w.client.Create(ctx, desired, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		child, err = w.getLive(ctx)
		if !apierrors.IsNotFound(err) {
			return child, false, err
		}
	}
	if err != nil {
		return none, false, w.writeError("creating", err)
	}
	w.view.Wrote(child)
	klog.FromContext(ctx).V(2).Info("Created a child", "kind", w.kind)
	if syncedBefore && !w.quiet {
		w.config.Recorder.Eventf(w.owner, corev1.EventTypeNormal, "Created", "Created %s, which was missing", w)
	}
	return child, true, nil
}

// getLive reads the child from the API server.
func (w childWriter[T]) getLive(ctx context.Context) (none T, _ error) {
	child, err := w.client.Get(ctx, w.name, metav1.GetOptions{})
	if err != nil {
		return none, fmt.Errorf("reading %s: %w", w, err)
	}
	if !metav1.IsControlledBy(child, w.owner) && resources.WasMadeFor(child, w.owner.Name) {
		return none, permanentErrorf(v1alpha1.ReasonNameConflict,
			"%s exists and does not belong to this instance, but to an earlier one; delete it, or run: kubectl gatehouse adopt %s", w, w.owner.Name)
	}
	if !metav1.IsControlledBy(child, w.owner) {
		return none, permanentErrorf(v1alpha1.ReasonNameConflict, "%s exists and does not belong to this instance; delete it, or use another name", w)
	}
	return child, nil
}

// confirmOwnerExists reads the instance from the API server.
// The garbage collector's deletion of a child can reach the caches before the deletion of its owner does.
func (w childWriter[T]) confirmOwnerExists(ctx context.Context) error {
	live, err := w.config.Gatehouse.GatehouseV1alpha1().GatewayInstances(w.owner.Namespace).Get(ctx, w.owner.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && (live.UID != w.owner.UID || live.DeletionTimestamp != nil) {
		return errInstanceDeleted
	}
	return err
}

func (w childWriter[T]) delete(ctx context.Context, current T) error {
	var none T
	if current == none || current.GetDeletionTimestamp() != nil {
		return nil
	}
	err := w.client.Delete(ctx, w.name, *metav1.NewPreconditionDeleteOptions(string(current.GetUID())))
	if err != nil && !apierrors.IsNotFound(err) {
		return w.writeError("deleting", err)
	}
	return nil
}

func (w childWriter[T]) writeError(action string, err error) error {
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return errInstanceDeleted
	case apierrors.IsNotFound(err):
		// Somebody has deleted the child since it was read, which is a conflict like any other.
		return apierrors.NewConflict(schema.GroupResource{Resource: w.kind}, w.name, errors.New("it was deleted"))
	case apierrors.IsInvalid(err):
		return permanentErrorf(v1alpha1.ReasonInvalid, "The API server refuses %s: %v", w, err)
	}
	return fmt.Errorf("%s %s: %w", action, w, err)
}
