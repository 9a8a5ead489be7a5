package instance

import (
	"bytes"
	"errors"
	"testing"
	"testing/synctest"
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
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
)

func TestANewInstanceTakesFourWritesAndThenNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.wantCondition("Reconciled", "True Applied 1")
		f.wantCondition("Ready", "False Progressing 1")
		status := f.instance().Status
		if status.URL != "http://gw.ns.svc" || status.Selector != "gatehouse.dev/instance-uid=uid-1,gatehouse.dev/instance=gw" {
			t.Errorf("the status is %+v", status)
		}
		f.expect("")
		f.wantEvents("")
	})
}

func TestOnlyWhatDiffersIsWritten(t *testing.T) {
	spec := func(edit func(*v1alpha1.GatewayInstanceSpec)) func(*fixture) {
		return func(f *fixture) { f.editInstance(func(i *v1alpha1.GatewayInstance) { edit(&i.Spec) }) }
	}
	for name, c := range map[string]struct {
		change func(*fixture)
		writes string
	}{
		"message":  {spec(func(s *v1alpha1.GatewayInstanceSpec) { s.Message = new("") }), "update secrets, " + writeStatus},
		"replicas": {func(f *fixture) { f.setReplicas(2) }, "update deployments, create poddisruptionbudgets, " + writeStatus},
		"service":  {spec(func(s *v1alpha1.GatewayInstanceSpec) { s.Service.Type = "NodePort" }), "update services, " + writeStatus},
		"paused": {spec(func(s *v1alpha1.GatewayInstanceSpec) {
			s.Paused = true
			s.Message = new("")
			s.Replicas = new(int32(2))
		}), writeStatus},
		"back to one replica": {func(f *fixture) {
			f.setReplicas(2)
			must(f.syncWith(f.frozenController()))
			f.setReplicas(1)
		}, "update deployments, delete poddisruptionbudgets, " + writeStatus},

		"a deleted Service":     {(*fixture).deleteService, "create services"},
		"a deleted Secret":      {(*fixture).deleteSecret, "create secrets"},
		"a deleted Deployment":  {(*fixture).deleteDeployment, "create deployments, " + writeStatus},
		"a stripped label":      {func(f *fixture) { f.editService(func(s *corev1.Service) { s.Labels = nil }) }, "update services"},
		"somebody else's label": {func(f *fixture) { f.editService(func(s *corev1.Service) { s.Labels["a"] = "b" }) }, ""},
		"an IPv6 Service": {func(f *fixture) {
			f.editService(func(s *corev1.Service) { s.Spec.IPFamilies = []corev1.IPFamily{"IPv6"} })
		}, "update secrets, " + writeStatus},
		"an injected container": {func(f *fixture) {
			f.editDeployment(func(d *appsv1.Deployment) {
				d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, corev1.Container{Name: "theirs"})
			})
		}, writeStatus},

		"new default images": {func(f *fixture) { f.config.Images.Agent = "agent:2" }, writeStatus},
		"a deleted instance": {func(f *fixture) {
			f.deleteService()
			f.markDeleted()
		}, writeStatus},
	} {
		run(t, name, func(t *testing.T) {
			f := newSyncedFixture(t)
			c.change(f)
			f.expect(c.writes)
			f.expect("")
		})
	}
}

func TestAnObjectOfAnotherOwnerIsNeverWritten(t *testing.T) {
	earlier := newInstance()
	earlier.UID = "uid-0"
	for name, conflicting := range map[string]*corev1.Service{
		"unlabelled":            {ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "gw"}},
		"an earlier instance's": resources.Service(earlier, resources.ServiceSettings{}, nil),
	} {
		run(t, name, func(t *testing.T) {
			f := newFixture(t, newInstance(), conflicting)
			f.expect("create services, " + writeStatus) // the API server refuses the create
			f.wantCondition("Reconciled", "False NameConflict 1")
			f.expect("")
			f.deleteService()
			f.expect(createAll)
		})
	}
}

func TestANameConflictIsCheckedAgainWithoutAnEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newInstance(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "gw-proxy"}})
		// The fake's watch ignores the label selector, and would report the deletion.
		f.kube.PrependWatchReactor("secrets", clienttesting.DefaultWatchReactor(watch.NewRaceFreeFake(), nil))
		f.startLeader()
		f.wantWrites("create services, create secrets, " + writeStatus) // no pod may mount that Secret
		f.wantCondition("Reconciled", "False NameConflict 1")
		f.deleteSecret()
		advance(recheckInterval)
		f.wantCondition("Reconciled", "True Applied 1")
	})
}

func TestATerminatingChildIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.editService(func(s *corev1.Service) {
			s.DeletionTimestamp = new(metav1.Now())
			s.Spec.Selector = nil
		})
		f.expect(writeStatus)
		f.wantCondition("Reconciled", "False ChildTerminating 1")
	})
}

func TestWriteErrors(t *testing.T) {
	terminating := apierrors.NewForbidden(schema.GroupResource{}, "gw", errors.New("the namespace is terminating"))
	terminating.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}
	for name, c := range map[string]struct {
		err        error
		retried    bool
		reconciled string
	}{
		"transient":             {apierrors.NewServiceUnavailable("later"), true, "False WriteFailed 2"},
		"permanent":             {apierrors.NewInvalid(schema.GroupKind{}, "gw", nil), false, "False Invalid 2"},
		"conflict":              {apierrors.NewConflict(schema.GroupResource{}, "gw", errors.New("stale")), true, "True Applied 1"},
		"deleted meanwhile":     {apierrors.NewNotFound(schema.GroupResource{}, "gw"), true, "True Applied 1"},
		"terminating namespace": {terminating, false, "True Applied 1"},
	} {
		run(t, name, func(t *testing.T) {
			f := newSyncedFixture(t)
			f.editInstance(func(i *v1alpha1.GatewayInstance) {
				i.Spec.Service.Type = "NodePort"
				i.Spec.Replicas = new(int32(0))
			})
			f.failWrites("update", "services", c.err)
			if _, err := f.syncWith(f.frozenController()); (err != nil) != c.retried {
				t.Errorf("the sync returned %v", err)
			}
			f.wantCondition("Reconciled", c.reconciled)
			if *f.deployment().Spec.Replicas != 0 {
				t.Error("one child's failure held another back")
			}
		})
	}
}

func TestALaggingCacheCausesNoSecondWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newInstance())
		ahead := func(action clienttesting.Action) (bool, runtime.Object, error) {
			if write, ok := action.(clienttesting.CreateAction); ok {
				must(meta.Accessor(write.GetObject())).SetResourceVersion("1000")
			}
			return false, nil, nil
		}
		f.kube.PrependReactor("*", "*", ahead)
		f.gatehouse.PrependReactor("*", "*", ahead)
		c := f.frozenController()
		for _, want := range []string{createAll, ""} {
			if got, err := f.syncWith(c); got != want || err != nil {
				t.Errorf("wrote %q (%v), want %q", got, err, want)
			}
		}
	})
}

func TestStatusReportsOnlyTheGenerationThatWasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newInstance())
		c := f.frozenController()
		f.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Message = new("unseen") })
		must(f.syncWith(c))
		status := f.instance().Status
		if status.ObservedGeneration != 1 || len(status.Conditions) == 0 {
			t.Errorf("the status is %+v", status)
		}
		for _, condition := range status.Conditions {
			if condition.ObservedGeneration != 1 {
				t.Errorf("a condition is %+v", condition)
			}
		}
	})
}

func TestNoChildIsRecreatedForAnOwnerThatOnlyTheCacheStillHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.deleteService()
		c := f.frozenController()
		f.deleteInstance()
		if got, err := f.syncWith(c); got != "" || err != nil {
			t.Errorf("wrote %q (%v)", got, err)
		}
	})
}

// The list after the gap finds the Service missing, and the handler gets a tombstone.
func TestADeleteDuringAWatchGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.states = nil
		silent := watch.NewRaceFreeFake()
		f.kube.PrependWatchReactor("services", func(clienttesting.Action) (bool, watch.Interface, error) {
			return !silent.IsStopped(), silent, nil
		})
		f.startLeader()
		f.lastState() // fails unless the first sync has run

		f.deleteService()
		advance(time.Minute)
		f.wantWrites("")
		silent.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
		advance(time.Minute)
		if _, err := f.kube.CoreV1().Services("ns").Get(t.Context(), "gw", metav1.GetOptions{}); err != nil {
			t.Error(err)
		}
	})
}

func TestALeaderReactsToEvents(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fixture)
		writes string
	}{
		"a new spec":        {func(f *fixture) { f.setReplicas(0) }, "update deployments, " + writeStatus},
		"a deleted Service": {(*fixture).deleteService, "create services"},
		"a deleted Secret":  {(*fixture).deleteSecret, "create secrets, patch pods"},
		"an edited Service": {func(f *fixture) { f.editService(func(s *corev1.Service) { s.Spec.Selector = nil }) }, "update services"},
		"a rollout":         {(*fixture).finishRollout, writeStatus},
		"a deleted pod":     {func(f *fixture) { f.deleteWith(f.kube.CoreV1().Pods("ns").Delete, "a") }, writeStatus},
	} {
		run(t, name, func(t *testing.T) {
			f := newFixture(t, newInstance(), readyPod("a"))
			f.config.Namespaces = []string{"other", "ns"}
			f.startLeader().connect("a")
			c.change(f)
			settle()
			f.wantWrites(c.writes)
		})
	}
}

func TestADeletedInstanceIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newInstance(), readyPod("a"))
		dns := &fakeRegistry{f: f}
		f.config.Registry = dns
		leader := f.startLeader()
		proxy := leader.connect("a")
		dns.wantCalls("ensure [10.0.0.1], reclaim [10.0.0.1]")
		// The fake ignores finalizers, as the API server does if one is added during the deletion.
		f.deleteInstance()
		settle()
		dns.wantCalls("remove [10.0.0.1]")
		if len(leader.states.byName)+len(leader.registrar.jobs) > 0 || !proxy.Ended() {
			t.Errorf("the controller still has %v and %v, or a stream", leader.states.byName, leader.registrar.jobs)
		}
	})
}

func TestCertificatesAreRenewedDuringAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newInstance(), readyPod("a"))
		authority := f.config.Authority()
		f.config.Authority = func() *pki.Authority { return authority }
		f.config.Resync = 0
		leader := f.startLeader()
		f.setPaused(true)
		advance(time.Minute)
		f.takeWrites()

		first := resources.DataOf(f.secret())
		advance(23 * time.Hour)
		if bytes.Equal(resources.DataOf(f.secret()).Certificate, first.Certificate) {
			t.Error("the certificate is about to expire")
		}

		f.takeWrites()
		authority = must(pki.NewAuthority(time.Hour, time.Now()))
		leader.EnqueueAll()
		settle()
		f.wantWrites("update secrets, patch pods")
		if data := resources.DataOf(f.secret()); !bytes.Equal(data.Bundle, authority.Bundle()) || !bytes.Equal(data.Config, first.Config) {
			t.Error("the Secret lacks the new CA or the saved configuration")
		}
	})
}

func TestAnInstanceThatStartsPausedGetsNoChildren(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newInstance())
		f.setPaused(true)
		f.expect(writeStatus)
		f.wantCondition("Reconciled", "False Paused 0")
	})
}

func TestAPauseReportsDamageAndItsRepair(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.setPaused(true)
		for _, step := range []struct {
			port int32
			want string
		}{{81, "False Paused 1"}, {80, "True Applied 1"}} {
			f.editService(func(s *corev1.Service) { s.Spec.Ports[0].Port = step.port })
			f.expect(writeStatus)
			f.wantCondition("Reconciled", step.want)
		}
	})
}

func TestASavedConfigurationThatATenantWroteIsNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.setPaused(true)
		f.editSecret(func(s *corev1.Secret) { s.Data["config"] = must(must(xds.NewSnapshot(nil)).Save(1 << 10)) })
		f.expect(writeStatus)
		if hash := f.instance().Status.SavedHash; hash != "" {
			t.Errorf("status.savedHash is %q", hash)
		}
		f.wantCondition("Saved", "False NoConfiguration 1")
	})
}
