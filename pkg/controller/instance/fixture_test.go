package instance

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kubefake "k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned/fake"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

const (
	writeStatus = "update gatewayinstances/status"
	createAll   = "create services, create secrets, create deployments, " + writeStatus
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// run runs a subtest in a synctest bubble, where time passes only while every goroutine is blocked.
func run(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// advance moves the bubble's clock on, and lets everything happen that is due by then.
func advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// settle lets a running leader finish its work, but fires none of its retries and delays.
func settle() { advance(time.Millisecond) }

// A fixture holds the fake clientsets with one instance, and what an operator needs to reconcile it.
type fixture struct {
	t         *testing.T
	kube      *kubefake.Clientset
	gatehouse *fake.Clientset
	config    Config
	events    *record.FakeRecorder
	id        pki.Identity
	key       cache.ObjectName

	// source is given to each new controller's store.
	source   proxyconfig.Source
	resolver fakeResolver

	mu     sync.Mutex
	states []proxyconfig.State
}

type fakeResolver struct{ withdrawn atomic.Bool }

func (r *fakeResolver) Permits(model.Grant) bool                           { return !r.withdrawn.Load() }
func (*fakeResolver) Addresses(model.ServicePort) ([]netip.AddrPort, bool) { return nil, false }

func newInstance() *v1alpha1.GatewayInstance {
	return &v1alpha1.GatewayInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "gw", UID: "uid-1", Generation: 1}}
}

func readyPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, Labels: resources.Service(newInstance(), resources.ServiceSettings{}, nil).Labels},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

func newFixture(t *testing.T, instance *v1alpha1.GatewayInstance, objects ...runtime.Object) *fixture {
	f := &fixture{
		t:         t,
		kube:      kubefake.NewSimpleClientset(objects...),
		gatehouse: fake.NewSimpleClientset(instance),
		events:    record.NewFakeRecorder(100),
		id:        proxyconfig.IdentityOf(instance),
		key:       cache.MetaObjectToName(instance),
		source:    proxyconfig.Source{Kind: proxyconfig.SourceNone},
	}
	f.kube.PrependReactor("*", "*", setServerFields())
	authority := must(pki.NewAuthority(24*time.Hour, time.Now()))
	f.config = Config{
		Kube:          f.kube,
		Gatehouse:     f.gatehouse,
		Recorder:      f.events,
		Queue:         controller.Options{Workers: 1, RetryBase: time.Second, RetryMax: time.Minute, RetryQPS: 10, RetryBurst: 10},
		Resync:        time.Hour,
		Images:        resources.Images{Envoy: "envoy:1", Agent: "agent:1"},
		Authority:     func() *pki.Authority { return authority },
		XDSAddress:    "gatehouse-xds.gatehouse-system.svc:18000",
		MaxSavedBytes: 1 << 20,
	}
	return f
}

// setServerFields fills in the fields that the controller needs from the API server, and that no fake sets.
func setServerFields() clienttesting.ReactionFunc {
	generation := int64(100)
	return func(action clienttesting.Action) (bool, runtime.Object, error) {
		write, ok := action.(clienttesting.CreateAction)
		if !ok || action.GetSubresource() != "" {
			return false, nil, nil
		}
		switch object := write.GetObject().(type) {
		case *appsv1.Deployment:
			generation++
			object.Generation = generation
			if object.UID == "" {
				object.UID = types.UID(fmt.Sprint("deployment-", generation))
			}
		case *corev1.Service:
			if action.GetVerb() == "create" {
				object.Spec.ClusterIPs = []string{"10.0.0.1"}
			}
		}
		return false, nil, nil
	}
}

// newSyncedFixture returns a fixture whose instance has its children.
func newSyncedFixture(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t, newInstance())
	f.expect(createAll)
	return f
}

// newController returns the controller of a new operator process. Its informers are not running.
func (f *fixture) newController() *Controller {
	config := f.config
	config.XDS = &xds.Server{}
	store := proxyconfig.NewStore(config.StoreOptions())
	store.SetResolver(&f.resolver)
	store.OnState(func(_ types.NamespacedName, state proxyconfig.State) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.states = append(f.states, state)
	})
	factories := informers.NewFactories(f.kube, f.gatehouse, config.Namespaces, config.Resync)
	c := must(NewController(config, factories, store))
	store.SetSource(f.id, f.source)
	f.t.Cleanup(func() { shutDown(c.queue, c.registrar.queue) })
	return c
}

// shutDown ends the goroutines that a queue starts even if it never runs.
func shutDown(queues ...*controller.Loop[cache.ObjectName]) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for _, queue := range queues {
		queue.Run(ctx)
	}
}

// frozenController returns a controller whose caches hold the objects as they are now, and never see a change.
func (f *fixture) frozenController() *Controller {
	c := f.newController()
	ctx, stop := context.WithCancel(f.t.Context())
	if err := c.factories.Run(ctx, stop); err != nil {
		f.t.Fatal(err)
	}
	c.rememberSavedConfigs()
	return c
}

// An operator is a controller whose informers are running.
type operator struct {
	*Controller
	f       *fixture
	ctx     context.Context
	stop    context.CancelFunc
	network *fakeproxy.Network
	// stopped is closed once Run has returned.
	stopped chan struct{}
}

func (f *fixture) startStandby() *operator {
	ctx, stop := context.WithCancel(f.t.Context())
	o := &operator{Controller: f.newController(), f: f, ctx: ctx, stop: stop}
	go func() { _ = o.factories.Run(ctx, func() {}) }()
	settle()
	return o
}

// startLeader returns a running controller that has settled.
func (f *fixture) startLeader() *operator {
	o := f.startStandby()
	o.lead()
	return o
}

func (o *operator) lead() {
	// The fakes have no resource versions, so nothing would stop a sync from acting on a stale cache.
	// Each sync therefore waits for the clock, which moves only once the informers are idle.
	shutDown(o.queue)
	o.queue = controller.NewLoop("instance", o.config.Queue, func(ctx context.Context, key cache.ObjectName) error {
		time.Sleep(time.Microsecond)
		return o.syncHandler(ctx, key)
	})
	o.registrar.enqueueInstance = o.queue.Add

	// The streams end only after Run has returned, or a last sync could report the proxies as disconnected.
	xdsCtx, stopXDS := context.WithCancel(context.Background())
	o.network = fakeproxy.Serve(xdsCtx, o.f.t, o.config.XDS, o.config.Authority())
	o.stopped = make(chan struct{})
	go func() {
		defer close(o.stopped)
		defer stopXDS()
		if err := o.Run(o.ctx, func() {}); err != nil {
			o.f.t.Error(err)
		}
	}()
	o.f.t.Cleanup(func() { <-o.stopped })
	settle()
}

// failOver stops the operator and returns a new leader.
func (o *operator) failOver() *operator {
	o.stop()
	settle()
	o.f.takeWrites()
	return o.f.startLeader()
}

func (o *operator) setSource(source proxyconfig.Source) {
	o.f.source = source
	o.store.SetSource(o.f.id, source)
	settle()
}

func (o *operator) connect(pod string) *fakeproxy.Proxy {
	o.f.t.Helper()
	proxy, err := o.network.Connect(o.f.id, pod)
	if err != nil {
		o.f.t.Fatalf("pod %s cannot connect: %v", pod, err)
	}
	settle()
	return proxy
}

// takeWrites returns the writes since its last call, as in "create services, update gatewayinstances/status".
// Writes to Kubernetes' own resources come first.
func (f *fixture) takeWrites() string {
	var writes []string
	for _, action := range slices.Concat(f.kube.Actions(), f.gatehouse.Actions()) {
		if verb := action.GetVerb(); verb != "get" && verb != "list" && verb != "watch" {
			writes = append(writes, strings.TrimSuffix(verb+" "+action.GetResource().Resource+"/"+action.GetSubresource(), "/"))
		}
	}
	f.kube.ClearActions()
	f.gatehouse.ClearActions()
	return strings.Join(writes, ", ")
}

func (f *fixture) wantWrites(want string) {
	f.t.Helper()
	if got := f.takeWrites(); got != want {
		f.t.Errorf("wrote %q, want %q", got, want)
	}
}

// syncWith returns the writes of one sync.
func (f *fixture) syncWith(c *Controller) (string, error) {
	f.takeWrites()
	err := c.syncHandler(f.t.Context(), f.key)
	return f.takeWrites(), err
}

// expect has a new operator process sync once.
func (f *fixture) expect(writes string) {
	f.t.Helper()
	if got, err := f.syncWith(f.frozenController()); got != writes || err != nil {
		f.t.Fatalf("wrote %q (%v), want %q", got, err, writes)
	}
}

func (f *fixture) failWrites(verb, resource string, err error) (repair func()) {
	var repaired atomic.Bool
	fail := func(clienttesting.Action) (bool, runtime.Object, error) { return !repaired.Load(), nil, err }
	f.kube.PrependReactor(verb, resource, fail)
	f.gatehouse.PrependReactor(verb, resource, fail)
	return func() { repaired.Store(true) }
}

func (f *fixture) instance() *v1alpha1.GatewayInstance {
	return must(f.gatehouse.GatehouseV1alpha1().GatewayInstances(f.key.Namespace).Get(f.t.Context(), f.key.Name, metav1.GetOptions{}))
}

func (f *fixture) deployment() *appsv1.Deployment {
	return must(f.kube.AppsV1().Deployments("ns").Get(f.t.Context(), "gw", metav1.GetOptions{}))
}

func (f *fixture) service() *corev1.Service {
	return must(f.kube.CoreV1().Services("ns").Get(f.t.Context(), "gw", metav1.GetOptions{}))
}

func (f *fixture) secret() *corev1.Secret {
	return must(f.kube.CoreV1().Secrets("ns").Get(f.t.Context(), "gw-proxy", metav1.GetOptions{}))
}

// The edits below drop the recorded writes, so that their own is not taken for the controller's.

func (f *fixture) editInstance(edit func(*v1alpha1.GatewayInstance)) {
	instance := f.instance()
	edit(instance)
	instance.Generation++
	must(f.gatehouse.GatehouseV1alpha1().GatewayInstances("ns").Update(f.t.Context(), instance, metav1.UpdateOptions{}))
	f.takeWrites()
}

func (f *fixture) setPaused(paused bool) {
	f.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Paused = paused })
}

func (f *fixture) setReplicas(replicas int32) {
	f.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Replicas = &replicas })
}

func (f *fixture) markDeleted() {
	f.editInstance(func(i *v1alpha1.GatewayInstance) { i.DeletionTimestamp = new(metav1.Now()) })
}

func (f *fixture) editDeployment(edit func(*appsv1.Deployment)) {
	deployment := f.deployment()
	edit(deployment)
	must(f.kube.AppsV1().Deployments("ns").Update(f.t.Context(), deployment, metav1.UpdateOptions{}))
	f.takeWrites()
}

// finishRollout reports one available replica, as the Deployment controller would.
func (f *fixture) finishRollout() {
	d := f.deployment()
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	must(f.kube.AppsV1().Deployments("ns").UpdateStatus(f.t.Context(), d, metav1.UpdateOptions{}))
	f.takeWrites()
}

func (f *fixture) editService(edit func(*corev1.Service)) {
	service := f.service()
	edit(service)
	must(f.kube.CoreV1().Services("ns").Update(f.t.Context(), service, metav1.UpdateOptions{}))
	f.takeWrites()
}

func (f *fixture) editSecret(edit func(*corev1.Secret)) {
	secret := f.secret()
	edit(secret)
	must(f.kube.CoreV1().Secrets("ns").Update(f.t.Context(), secret, metav1.UpdateOptions{}))
	f.takeWrites()
}

func (f *fixture) deleteWith(remove func(context.Context, string, metav1.DeleteOptions) error, name string) {
	if err := remove(f.t.Context(), name, metav1.DeleteOptions{}); err != nil {
		f.t.Fatal(err)
	}
	f.takeWrites()
}

func (f *fixture) deleteService()    { f.deleteWith(f.kube.CoreV1().Services("ns").Delete, "gw") }
func (f *fixture) deleteSecret()     { f.deleteWith(f.kube.CoreV1().Secrets("ns").Delete, "gw-proxy") }
func (f *fixture) deleteDeployment() { f.deleteWith(f.kube.AppsV1().Deployments("ns").Delete, "gw") }

func (f *fixture) deleteInstance() {
	f.deleteWith(f.gatehouse.GatehouseV1alpha1().GatewayInstances("ns").Delete, "gw")
}

func (f *fixture) condition(conditionType string) metav1.Condition {
	return findCondition(f.instance().Status.Conditions, conditionType)
}

// wantCondition takes the status, the reason and the generation, as in "False NameConflict 1".
func (f *fixture) wantCondition(conditionType, want string) {
	f.t.Helper()
	c := f.condition(conditionType)
	if got := fmt.Sprintf("%s %s %d", c.Status, c.Reason, c.ObservedGeneration); got != want {
		f.t.Errorf("%s is %q (%s), want %q", conditionType, got, c.Message, want)
	}
}

// wantEvents takes the events since its last call, as in "Normal Ready, Warning Rejected".
func (f *fixture) wantEvents(want string) {
	f.t.Helper()
	var events []string
	for len(f.events.Events) > 0 {
		events = append(events, strings.Join(strings.Fields(<-f.events.Events)[:2], " "))
	}
	if got := strings.Join(events, ", "); got != want {
		f.t.Errorf("the events are %q, want %q", got, want)
	}
}

// lastState returns what was last reported to the Gateway controller.
func (f *fixture) lastState() proxyconfig.State {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.states) == 0 {
		f.t.Fatal("no state was reported")
	}
	return f.states[len(f.states)-1]
}

func (f *fixture) wantState(phase proxyconfig.Phase, reason proxyconfig.Reason, inMessage string) {
	f.t.Helper()
	if state := f.lastState(); state.Phase != phase || state.Reason != reason || !strings.Contains(state.Message, inMessage) {
		f.t.Errorf("the state is %s %s %q, want %s %s with %q", state.Phase, state.Reason, state.Message, phase, reason, inMessage)
	}
}
