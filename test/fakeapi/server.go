// Package fakeapi backs the fake clientsets with one store that behaves more like an API server than their own does.
// It assigns UIDs, generations and resource versions, resumes watches, and can fail in the ways that a real one does.
// It applies no defaults, validates nothing and collects no garbage.
package fakeapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	kubefake "k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayfake "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned/fake"

	gatehousefake "gatehouse.dev/gatehouse/pkg/generated/clientset/versioned/fake"
	platformfake "gatehouse.dev/gatehouse/pkg/generated/platform/clientset/versioned/fake"
	"gatehouse.dev/gatehouse/test/objects"
)

// An Object is a Kubernetes object of any kind.
type Object interface {
	metav1.Object
	runtime.Object
}

// A Server holds the objects behind its clients. Its methods name a resource by its plural, as in "httproutes".
type Server struct {
	Kube       *kubefake.Clientset
	Metadata   *metadatafake.FakeMetadataClient
	Gatehouse  *gatehousefake.Clientset
	Platform   *platformfake.Clientset
	GatewayAPI *gatewayfake.Clientset
	// UIDPrefix keeps the UIDs of several servers apart. It is set before the first write.
	UIDPrefix string

	mu      sync.Mutex
	objects map[key]Object
	// history has every change. The resource version of a change is its index plus one.
	history  []change
	watchers []*watcher
	writes   []string

	failures     map[string]error
	delayed      map[string]bool
	uninstalled  map[string]bool
	undiscovered map[string]bool
}

type key struct{ resource, namespace, name string }

func (k key) String() string {
	return k.resource + " " + strings.TrimPrefix(k.namespace+"/"+k.name, "/")
}

type change struct {
	key       key
	eventType watch.EventType
	object    Object
}

// New returns an empty server with all CRDs installed.
func New() *Server {
	s := &Server{
		Kube:         kubefake.NewSimpleClientset(),
		Metadata:     metadatafake.NewSimpleMetadataClient(runtime.NewScheme()),
		Gatehouse:    gatehousefake.NewSimpleClientset(),
		Platform:     platformfake.NewSimpleClientset(),
		GatewayAPI:   gatewayfake.NewSimpleClientset(),
		objects:      map[key]Object{},
		failures:     map[string]error{},
		delayed:      map[string]bool{},
		uninstalled:  map[string]bool{},
		undiscovered: map[string]bool{},
	}
	s.addReactors()
	return s
}

// Apply calls Put for each YAML document. The default namespace is "ns".
func (s *Server) Apply(documents ...string) {
	for _, object := range objects.Parse(strings.Join(documents, "\n---\n")).Objects {
		if class, ok := object.(*gatewayv1.GatewayClass); ok {
			class.Namespace = ""
		}
		s.Put(object.(Object))
	}
}

// Put creates or replaces an object. A replacement without a status keeps the stored one.
func (s *Server) Put(object Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	object = clone(object)
	if old := s.objects[keyOf(object)]; old != nil {
		if status := field(object, "Status"); status.IsValid() && status.IsZero() {
			status.Set(field(old, "Status"))
			object.SetManagedFields(old.GetManagedFields())
		}
	}
	s.store(object)
}

// Get returns a copy of an object, or nil. The name has the form "namespace/name" unless the kind is cluster-scoped.
func Get[T Object](s *Server, name string) (object T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.objects[parseKey(resourceOf(object), name)]; stored != nil {
		return clone(stored).(T)
	}
	return object
}

// Edit changes an object in one step, if it exists.
func Edit[T Object](s *Server, name string, edit func(T)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var object T
	if stored := s.objects[parseKey(resourceOf(object), name)]; stored != nil {
		object = clone(stored).(T)
		edit(object)
		s.store(object)
	}
}

// Delete removes an existing object.
func (s *Server) Delete(resource, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record(watch.Deleted, s.objects[parseKey(resource, name)])
}

// TakeWrites returns the distinct writes that the clients have made since the last call, sorted.
// A write has the form "create gatewayinstances ns/edge". The verb of a status update is "status".
func (s *Server) TakeWrites() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := s.writes
	s.writes = nil
	slices.Sort(writes)
	return slices.Compact(writes)
}

// Fail makes requests fail, or with nil succeed again. The request is a verb and a resource, as in "get secrets".
// It may end with an object's name. The request of discovery is "get resource".
func (s *Server) Fail(request string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[request] = err
}

// SetInstalled adds or removes the CRD of a resource.
func (s *Server) SetInstalled(resource string, installed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uninstalled[resource] = !installed
	if !installed {
		s.closeWatches(resource)
	}
}

// OmitFromDiscovery hides a resource that is still served.
func (s *Server) OmitFromDiscovery(resource string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.undiscovered[resource] = true
}

func (s *Server) store(object Object) Object {
	old := s.objects[keyOf(object)]
	if old == nil {
		object.SetUID(cmp.Or(object.GetUID(), types.UID(fmt.Sprint(s.UIDPrefix, "uid-", len(s.history)))))
		object.SetCreationTimestamp(metav1.Unix(int64(len(s.history)+1), 0))
		object.SetGeneration(1)
		return s.record(watch.Added, object)
	}
	if object.GetDeletionTimestamp() != nil && len(old.GetFinalizers()) > 0 && len(object.GetFinalizers()) == 0 {
		return s.record(watch.Deleted, object)
	}
	object.SetUID(old.GetUID())
	object.SetCreationTimestamp(old.GetCreationTimestamp())
	object.SetGeneration(old.GetGeneration())
	if spec := field(object, "Spec"); spec.IsValid() && !equality.Semantic.DeepEqual(spec.Interface(), field(old, "Spec").Interface()) {
		object.SetGeneration(old.GetGeneration() + 1)
	}
	return s.record(watch.Modified, object)
}

func (s *Server) record(eventType watch.EventType, object Object) Object {
	object = clone(object)
	object.SetResourceVersion(strconv.Itoa(len(s.history) + 1))
	k := keyOf(object)
	s.objects[k] = object
	if eventType == watch.Deleted {
		delete(s.objects, k)
	}
	s.history = append(s.history, change{key: k, eventType: eventType, object: object})
	s.deliver()
	return clone(object)
}

// clone goes through JSON, which drops what a real server would, such as fractions of a second.
func clone(object Object) Object {
	data, err := json.Marshal(object)
	utilruntime.Must(err)
	copied := reflect.New(reflect.TypeOf(object).Elem()).Interface().(Object)
	utilruntime.Must(json.Unmarshal(data, copied))
	return copied
}

func field(object Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

func keyOf(object Object) key {
	return key{resource: resourceOf(object), namespace: object.GetNamespace(), name: object.GetName()}
}

func parseKey(resource, name string) key {
	if namespace, rest, found := strings.Cut(name, "/"); found {
		return key{resource: resource, namespace: namespace, name: rest}
	}
	return key{resource: resource, name: name}
}

func resourceOf(object Object) string {
	kind := strings.ToLower(reflect.TypeOf(object).Elem().Name())
	return strings.NewReplacer("policys", "policies", "sss", "sses", "parameterss", "parameters").Replace(kind + "s")
}
