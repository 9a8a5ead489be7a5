package instance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubefake "k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned/fake"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var testAuthority = must(pki.NewAuthority(time.Hour, time.Now()))

// A world is the two fake clientsets, and an operator's configuration.
type world struct {
	t         *testing.T
	kube      *kubefake.Clientset
	gatehouse *fake.Clientset
	config    Config
	events    *record.FakeRecorder
	key       cache.ObjectName
	routing   *routing
}

func newInstance() *v1alpha1.GatewayInstance {
	return &v1alpha1.GatewayInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "gw", UID: "uid-1", Generation: 1}}
}

func newWorld(t *testing.T, instance *v1alpha1.GatewayInstance, objects ...runtime.Object) *world {
	w := &world{t: t, routing: &routing{}, key: cache.MetaObjectToName(instance), kube: kubefake.NewClientset(objects...), gatehouse: fake.NewClientset(instance), events: record.NewFakeRecorder(100)}
	// No fake counts generations, and the controller relies on those of Deployments.
	generation := int64(100)
	w.kube.PrependReactor("*", "deployments", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if write, ok := action.(clienttesting.CreateAction); ok {
			generation++
			write.GetObject().(*appsv1.Deployment).Generation = generation
		}
		return false, nil, nil
	})
	w.config = Config{
		Kube: w.kube, Gatehouse: w.gatehouse, Recorder: w.events,
		Queue:         controller.Options{Workers: 1, RetryBase: time.Millisecond, RetryMax: time.Second, RetryQPS: 10, RetryBurst: 10},
		Resync:        time.Hour,
		Images:        resources.Images{Envoy: "envoy:1", Agent: "agent:1"},
		Authority:     func() *pki.Authority { return testAuthority },
		XDS:           &xds.Server{},
		XDSAddress:    "gatehouse-xds.gatehouse-system.svc:18000",
		MaxSavedBytes: 1 << 20,
	}
	return w
}

func (w *world) controller() *Controller {
	c := must(New(w.config))
	c.Serve(w.routing)
	return c
}

// start returns a controller whose caches hold the world as it is now, and never hear of a change.
func (w *world) start() *Controller {
	c := w.controller()
	ctx, stop := context.WithCancel(w.t.Context())
	if err := c.RunCaches(ctx, stop); err != nil {
		w.t.Fatal(err)
	}
	return c
}

// syncWith returns the writes of one sync, as in "create services, update gatewayinstances/status".
func (w *world) syncWith(c *Controller) (string, error) {
	w.kube.ClearActions()
	w.gatehouse.ClearActions()
	err := c.syncHandler(w.t.Context(), w.key)
	var writes []string
	for _, action := range slices.Concat(w.kube.Actions(), w.gatehouse.Actions()) {
		if verb := action.GetVerb(); verb != "get" {
			writes = append(writes, strings.TrimSuffix(verb+" "+action.GetResource().Resource+"/"+action.GetSubresource(), "/"))
		}
	}
	return strings.Join(writes, ", "), err
}

// expect has a freshly started operator sync once.
func (w *world) expect(writes string) {
	w.t.Helper()
	if got, err := w.syncWith(w.start()); got != writes || err != nil {
		w.t.Fatalf("wrote %q (%v), want %q", got, err, writes)
	}
}

const (
	writeStatus = "update gatewayinstances/status"
	createAll   = "create services, create secrets, create deployments, " + writeStatus
)

func settledWorld(t *testing.T) *world {
	w := newWorld(t, newInstance())
	w.expect(createAll)
	return w
}

func (w *world) instance() *v1alpha1.GatewayInstance {
	return must(w.gatehouse.GatehouseV1alpha1().GatewayInstances("ns").Get(w.t.Context(), "gw", metav1.GetOptions{}))
}

func (w *world) editInstance(edit func(*v1alpha1.GatewayInstance)) {
	instance := w.instance()
	edit(instance)
	instance.Generation++
	must(w.gatehouse.GatehouseV1alpha1().GatewayInstances("ns").Update(w.t.Context(), instance, metav1.UpdateOptions{}))
}

func (w *world) deployment() *appsv1.Deployment {
	return must(w.kube.AppsV1().Deployments("ns").Get(w.t.Context(), "gw", metav1.GetOptions{}))
}

func (w *world) editDeployment(edit func(*appsv1.Deployment)) {
	deployment := w.deployment()
	edit(deployment)
	must(w.kube.AppsV1().Deployments("ns").Update(w.t.Context(), deployment, metav1.UpdateOptions{}))
}

func (w *world) editService(edit func(*corev1.Service)) {
	service := must(w.kube.CoreV1().Services("ns").Get(w.t.Context(), "gw", metav1.GetOptions{}))
	edit(service)
	must(w.kube.CoreV1().Services("ns").Update(w.t.Context(), service, metav1.UpdateOptions{}))
}

func (w *world) deleteService() {
	if err := w.kube.CoreV1().Services("ns").Delete(w.t.Context(), "gw", metav1.DeleteOptions{}); err != nil {
		w.t.Fatal(err)
	}
}

// wantCondition takes it as in "False NameConflict 1", with the generation last.
func (w *world) wantCondition(name, want string) {
	w.t.Helper()
	c := findCondition(w.instance().Status.Conditions, name)
	if got := fmt.Sprintf("%s %s %d", c.Status, c.Reason, c.ObservedGeneration); got != want {
		w.t.Errorf("%s is %q (%s), want %q", name, got, c.Message, want)
	}
}
