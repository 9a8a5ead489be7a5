package instance

import (
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestANewInstanceTakesFourWritesAndThenNone(t *testing.T) {
	w := settledWorld(t)
	w.wantCondition("Reconciled", "True Applied 1")
	w.wantCondition("Ready", "False Progressing 1")
	if status := w.instance().Status; status.URL != "http://gw.ns.svc" || status.Selector != "gatehouse.dev/instance-uid=uid-1,gatehouse.dev/instance=gw" {
		t.Errorf("%+v", status)
	}
	w.expect("")
	if len(w.events.Events) > 0 {
		t.Error(<-w.events.Events)
	}
}

func TestOnlyWhatDiffersIsWritten(t *testing.T) {
	spec := func(edit func(*v1alpha1.GatewayInstanceSpec)) func(*world) {
		return func(w *world) { w.editInstance(func(i *v1alpha1.GatewayInstance) { edit(&i.Spec) }) }
	}
	for name, c := range map[string]struct {
		change func(*world)
		writes string
	}{
		"message":  {spec(func(s *v1alpha1.GatewayInstanceSpec) { s.Message = new("") }), "update secrets, " + writeStatus},
		"replicas": {spec(func(s *v1alpha1.GatewayInstanceSpec) { s.Replicas = new(int32(2)) }), "update deployments, create poddisruptionbudgets, " + writeStatus},
		"service":  {spec(func(s *v1alpha1.GatewayInstanceSpec) { s.Service.Type = "NodePort" }), "update services, " + writeStatus},
		"paused":   {spec(func(s *v1alpha1.GatewayInstanceSpec) { s.Paused, s.Message, s.Replicas = true, new(""), new(int32(2)) }), writeStatus},

		"a deleted Service": {(*world).deleteService, "create services"},
		"a stripped label":  {func(w *world) { w.editService(func(s *corev1.Service) { s.Labels = nil }) }, "update services"},
		"another's label":   {func(w *world) { w.editService(func(s *corev1.Service) { s.Labels["a"] = "b" }) }, ""},
		"an IPv6 Service": {func(w *world) {
			w.editService(func(s *corev1.Service) { s.Spec.IPFamilies = []corev1.IPFamily{"IPv6"} })
		}, "update secrets, " + writeStatus},
		"an injected container": {func(w *world) {
			w.editDeployment(func(d *appsv1.Deployment) {
				d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, corev1.Container{Name: "theirs"})
			})
		}, writeStatus},

		"new default images": {func(w *world) { w.config.Images.Agent = "agent:2" }, writeStatus},
		"a deleted instance": {func(w *world) {
			w.deleteService()
			w.editInstance(func(i *v1alpha1.GatewayInstance) { i.DeletionTimestamp = new(metav1.Now()) })
		}, writeStatus},
	} {
		t.Run(name, func(t *testing.T) {
			w := settledWorld(t)
			c.change(w)
			w.expect(c.writes)
			w.expect("")
		})
	}
}

func TestAStrangerIsNeverWritten(t *testing.T) {
	earlier := newInstance()
	earlier.UID = "uid-0"
	for name, stranger := range map[string]*corev1.Service{
		"unlabelled":            {ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "gw"}},
		"an earlier instance's": resources.Service(earlier, resources.Front{}, nil),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, newInstance(), stranger)
			w.expect("create services, " + writeStatus) // refused by the server, where an apply would take it over
			w.wantCondition("Reconciled", "False NameConflict 1")
			w.expect("")
			w.deleteService()
			w.expect(createAll)
		})
	}
}

func TestErrors(t *testing.T) {
	for name, c := range map[string]struct {
		err        error
		retried    bool
		reconciled string
	}{
		"transient": {apierrors.NewServiceUnavailable("later"), true, "False WriteFailed 2"},
		"permanent": {apierrors.NewInvalid(schema.GroupKind{}, "gw", nil), false, "False Invalid 2"},
		"conflict":  {apierrors.NewConflict(schema.GroupResource{}, "gw", errors.New("stale")), true, "True Applied 1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := settledWorld(t)
			w.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Service.Type, i.Spec.Replicas = "NodePort", new(int32(0)) })
			w.kube.PrependReactor("update", "services", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, c.err })
			if _, err := w.syncWith(w.start()); (err != nil) != c.retried {
				t.Errorf("the sync returned %v", err)
			}
			w.wantCondition("Reconciled", c.reconciled)
			if *w.deployment().Spec.Replicas != 0 {
				t.Error("one child's failure held another back")
			}
		})
	}
}

func TestALaggingCacheBringsNoSecondWrite(t *testing.T) {
	w := newWorld(t, newInstance())
	ahead := func(action clienttesting.Action) (bool, runtime.Object, error) {
		if write, ok := action.(clienttesting.CreateAction); ok {
			must(meta.Accessor(write.GetObject())).SetResourceVersion("1000")
		}
		return false, nil, nil
	}
	w.kube.PrependReactor("*", "*", ahead)
	w.gatehouse.PrependReactor("*", "*", ahead)
	c := w.start()
	for _, want := range []string{createAll, ""} {
		if got, err := w.syncWith(c); got != want || err != nil {
			t.Errorf("wrote %q (%v), want %q", got, err, want)
		}
	}
}

func TestStatusClaimsOnlyTheGenerationThatWasRead(t *testing.T) {
	w := newWorld(t, newInstance())
	c := w.start()
	w.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Message = new("unseen") })
	must(w.syncWith(c))
	status := w.instance().Status
	for _, condition := range status.Conditions {
		if condition.ObservedGeneration != 1 || status.ObservedGeneration != 1 {
			t.Errorf("%d, %+v", status.ObservedGeneration, condition)
		}
	}
}

func TestNoChildIsRecreatedForAnOwnerThatOnlyTheCacheStillHas(t *testing.T) {
	w := settledWorld(t)
	w.deleteService()
	c := w.start()
	if err := w.gatehouse.GatehouseV1alpha1().GatewayInstances("ns").Delete(t.Context(), "gw", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	if got, err := w.syncWith(c); got != "" || err != nil {
		t.Errorf("wrote %q (%v)", got, err)
	}
}

// The relist after the gap finds the Service missing, and the handler gets a tombstone.
func TestADeleteDuringAWatchGap(t *testing.T) {
	w := settledWorld(t)
	deaf := watch.NewRaceFreeFake()
	w.kube.PrependWatchReactor("services", func(clienttesting.Action) (bool, watch.Interface, error) { return !deaf.IsStopped(), deaf, nil })
	c := w.controller()
	synced, started := make(chan struct{}), make(chan struct{})
	go func() { _ = c.RunCaches(t.Context(), func() { close(synced) }) }()
	<-synced
	go func() { _ = c.Run(t.Context(), func() { close(started) }) }()
	<-started
	wait.For(t, func() error {
		c.states.mu.Lock()
		defer c.states.mu.Unlock()
		return wait.That(c.states.byName[w.key] != nil, "not synced yet")
	})

	w.deleteService()
	deaf.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
	wait.Within(t, 20*time.Second, func() error {
		_, err := w.kube.CoreV1().Services("ns").Get(t.Context(), "gw", metav1.GetOptions{})
		return err
	})
}

func TestWhichImagesARewriteTakes(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		want   string
	}{
		"a repair": {func(w *world) {
			w.editDeployment(func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "theirs" })
		}, "envoy:1"},
		"scaling": {func(w *world) {
			w.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Replicas = new(int32(0)) })
		}, "envoy:1"},
		"a change of spec.pod": {func(w *world) {
			w.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Pod.DrainSeconds = 5 })
		}, "envoy:2"},
		"a rollout restart": {func(w *world) {
			w.editDeployment(func(d *appsv1.Deployment) {
				d.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"] = "now"
			})
		}, "envoy:2"},
		"the platform team's flag": {func(w *world) {
			w.config.UpdateInterval = time.Hour
			w.expect(writeStatus)
		}, "envoy:2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := settledWorld(t)
			w.config.Images.Envoy = "envoy:2"
			c.change(w)
			w.expect("update deployments, " + writeStatus)
			if got := w.deployment().Spec.Template.Spec.Containers[0].Image; got != c.want || w.instance().Status.Proxy.UpdateWaiting != (got == "envoy:1") {
				t.Errorf("the image is %s, and status has %+v", got, w.instance().Status.Proxy)
			}
			w.expect("")
		})
	}
}

func TestAPauseReportsDamageAndItsRepair(t *testing.T) {
	w := settledWorld(t)
	w.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Paused = true })
	for _, step := range []struct {
		port int32
		want string
	}{{81, "False Paused 1"}, {80, "True Applied 1"}} {
		w.editService(func(s *corev1.Service) { s.Spec.Ports[0].Port = step.port })
		w.expect(writeStatus)
		w.wantCondition("Reconciled", step.want)
	}
}

func TestASavedConfigurationThatATenantWroteIsNotRead(t *testing.T) {
	w := settledWorld(t)
	w.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Paused = true })
	secrets := w.kube.CoreV1().Secrets("ns")
	secret := must(secrets.Get(t.Context(), "gw-proxy", metav1.GetOptions{}))
	secret.Data["config"] = must(must(xds.NewSnapshot(nil)).Save(1 << 10))
	must(secrets.Update(t.Context(), secret, metav1.UpdateOptions{}))

	c := w.start()
	if writes, err := w.syncWith(c); writes != writeStatus || err != nil || w.instance().Status.SavedHash != "" {
		t.Errorf("wrote %q (%v), and status has %+v", writes, err, w.instance().Status)
	}
	w.wantCondition("Saved", "False NoConfiguration 1")
}
