package fakeapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	kubescheme "k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// GatewayAPIResources are the resources of Gateway API that the server has.
var GatewayAPIResources = []string{
	"gatewayclasses", "gateways", "listenersets", "httproutes", "grpcroutes", "tlsroutes", "tcproutes", "udproutes", "referencegrants", "backendtlspolicies",
}

var (
	scheme      = newScheme()
	errModified = errors.New("the object has been modified")
)

func newScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(kubescheme.AddToScheme(s))
	utilruntime.Must(gatewayv1.Install(s))
	utilruntime.Must(v1alpha1.AddToScheme(s))
	return s
}

func (s *Server) addReactors() {
	for _, fake := range []*clienttesting.Fake{&s.Kube.Fake, &s.Metadata.Fake, &s.Gatehouse.Fake, &s.Platform.Fake, &s.GatewayAPI.Fake} {
		metadataOnly := fake == &s.Metadata.Fake
		fake.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
			object, err := s.react(action, metadataOnly)
			return true, object, err
		})
		fake.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
			opened, err := s.watch(action.(clienttesting.WatchAction), metadataOnly)
			return true, opened, err
		})
	}
}

func (s *Server) failureOf(action clienttesting.Action) error {
	resource := action.GetResource()
	if s.uninstalled[resource.Resource] {
		return apierrors.NewNotFound(resource.GroupResource(), "")
	}
	return s.failures[action.GetVerb()+" "+resource.Resource]
}

func (s *Server) react(action clienttesting.Action, metadataOnly bool) (runtime.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.failureOf(action); err != nil {
		return nil, err
	}
	switch a := action.(type) {
	case clienttesting.ActionImpl:
		s.discover()
		return nil, nil
	case clienttesting.ListActionImpl:
		return s.list(a, metadataOnly)
	case clienttesting.GetActionImpl:
		return s.find(a, a.Name)
	case clienttesting.CreateActionImpl:
		return s.create(a, a.Object.(Object))
	case clienttesting.PatchActionImpl:
		if a.PatchType == types.MergePatchType {
			return s.mergePatch(a)
		}
		// The only other patch is the apply that creates a GatewayClass.
		class := &gatewayv1.GatewayClass{}
		utilruntime.Must(json.Unmarshal(a.Patch, class))
		return s.create(a, class)
	case clienttesting.UpdateActionImpl:
		if a.Subresource == "status" {
			return s.updateStatus(a)
		}
		return s.update(a)
	case clienttesting.DeleteActionImpl:
		return nil, s.delete(a)
	}
	panic(fmt.Sprintf("unsupported request %+v", action))
}

// discover fills in the list that the fake discovery client reads next.
func (s *Server) discover() {
	list := &metav1.APIResourceList{GroupVersion: gatewayv1.GroupVersion.String()}
	for _, resource := range GatewayAPIResources {
		if !s.uninstalled[resource] && !s.undiscovered[resource] {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: resource})
		}
	}
	s.Kube.Resources = nil
	if len(list.APIResources) > 0 {
		s.Kube.Resources = []*metav1.APIResourceList{list}
	}
}

func (s *Server) find(action clienttesting.Action, name string) (Object, error) {
	k := key{resource: action.GetResource().Resource, namespace: action.GetNamespace(), name: name}
	if err := s.failures[action.GetVerb()+" "+k.String()]; err != nil {
		return nil, err
	}
	if s.objects[k] == nil {
		return nil, apierrors.NewNotFound(action.GetResource().GroupResource(), name)
	}
	return clone(s.objects[k]), nil
}

func (s *Server) list(action clienttesting.ListActionImpl, metadataOnly bool) (runtime.Object, error) {
	var items []runtime.Object
	for k, object := range s.objects {
		if matches(action, k) {
			items = append(items, present(object, metadataOnly))
		}
	}
	slices.SortFunc(items, func(a, b runtime.Object) int { return cmp.Compare(a.(Object).GetName(), b.(Object).GetName()) })
	var list runtime.Object = &metav1.List{}
	if !metadataOnly {
		var err error
		list, err = scheme.New(action.Kind.GroupVersion().WithKind(action.Kind.Kind + "List"))
		utilruntime.Must(err)
	}
	list.(metav1.ListInterface).SetResourceVersion(strconv.Itoa(len(s.history)))
	return list, meta.SetList(list, items)
}

func matches(action clienttesting.Action, k key) bool {
	return k.resource == action.GetResource().Resource && (action.GetNamespace() == "" || action.GetNamespace() == k.namespace)
}

func present(object Object, metadataOnly bool) Object {
	object = clone(object)
	if metadataOnly {
		return meta.AsPartialObjectMetadata(object)
	}
	return object
}

func (s *Server) create(action clienttesting.Action, object Object) (Object, error) {
	k := keyOf(object)
	s.writes = append(s.writes, "create "+k.String())
	if s.objects[k] != nil {
		return nil, apierrors.NewAlreadyExists(action.GetResource().GroupResource(), k.name)
	}
	return s.store(clone(object)), nil
}

func (s *Server) mergePatch(action clienttesting.PatchActionImpl) (Object, error) {
	stored, err := s.find(action, action.Name)
	if err != nil || len(action.PatchOptions.DryRun) > 0 {
		return stored, err
	}
	s.writes = append(s.writes, "patch "+keyOf(stored).String())
	before, err := json.Marshal(stored)
	utilruntime.Must(err)
	after, err := jsonpatch.MergePatch(before, action.Patch)
	utilruntime.Must(err)
	patched := reflect.New(reflect.TypeOf(stored).Elem()).Interface().(Object)
	utilruntime.Must(json.Unmarshal(after, patched))
	if patched.GetResourceVersion() != stored.GetResourceVersion() {
		return nil, apierrors.NewConflict(action.Resource.GroupResource(), action.Name, errModified)
	}
	return s.store(patched), nil
}

func (s *Server) update(action clienttesting.UpdateActionImpl) (Object, error) {
	changed := clone(action.Object.(Object))
	s.writes = append(s.writes, "update "+keyOf(changed).String())
	stored, err := s.find(action, changed.GetName())
	if err != nil {
		return nil, err
	}
	if stored.GetResourceVersion() != changed.GetResourceVersion() {
		return nil, apierrors.NewConflict(action.Resource.GroupResource(), changed.GetName(), errModified)
	}
	return s.store(changed), nil
}

func (s *Server) updateStatus(action clienttesting.UpdateActionImpl) (Object, error) {
	changed := action.Object.(Object)
	s.writes = append(s.writes, "status "+keyOf(changed).String())
	stored, err := s.find(action, changed.GetName())
	if err != nil {
		return nil, err
	}
	if stored.GetResourceVersion() != changed.GetResourceVersion() {
		return nil, apierrors.NewConflict(action.Resource.GroupResource(), changed.GetName(), errModified)
	}
	field(stored, "Status").Set(field(changed, "Status"))
	entry := metav1.ManagedFieldsEntry{Manager: action.UpdateOptions.FieldManager, Subresource: "status", Time: new(metav1.Now())}
	others := slices.DeleteFunc(stored.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == entry.Manager })
	stored.SetManagedFields(append(others, entry))
	return s.store(stored), nil
}

func (s *Server) delete(action clienttesting.DeleteActionImpl) error {
	stored, err := s.find(action, action.Name)
	if err != nil {
		return err
	}
	s.writes = append(s.writes, "delete "+keyOf(stored).String())
	if required := action.DeleteOptions.Preconditions; required != nil && required.UID != nil && *required.UID != stored.GetUID() {
		return apierrors.NewConflict(action.Resource.GroupResource(), action.Name, errModified)
	}
	s.record(watch.Deleted, stored)
	return nil
}
