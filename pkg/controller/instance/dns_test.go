package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/registry"
)

var (
	errServerFailure = errors.New("the server answered SERVFAIL")
	// errHang makes a call to the fakeRegistry last until its context ends.
	errHang = errors.New("no answer")
)

// A fakeRegistry records its calls, as in "ensure [10.0.0.1]". It fails the test if records could be written without a finalizer.
type fakeRegistry struct {
	f    *fixture
	zone string

	mu    sync.Mutex
	err   error
	calls []string
}

func (r *fakeRegistry) Name(namespace, name string) string {
	return name + "." + namespace + "." + cmp.Or(r.zone, "test")
}

func (r *fakeRegistry) Check(ctx context.Context, record registry.Record) error {
	return r.call(ctx, "check", record)
}

func (r *fakeRegistry) Remove(ctx context.Context, record registry.Record) error {
	return r.call(ctx, "remove", record)
}

func (r *fakeRegistry) Ensure(ctx context.Context, record registry.Record, reclaim bool) error {
	if reclaim {
		return r.call(ctx, "reclaim", record)
	}
	return r.call(ctx, "ensure", record)
}

func (r *fakeRegistry) call(ctx context.Context, action string, record registry.Record) error {
	if (action == "ensure" || action == "reclaim") && !hasFinalizer(r.f.instance()) {
		r.f.t.Errorf("%s was called while the instance has no finalizer", action)
	}
	// A removal must come before the finalizer goes, unless the instance has gone without it.
	if action == "remove" && len(record.Addresses) == 0 && !hasFinalizer(r.f.instance()) {
		r.f.t.Error("the finalizer was removed before the records")
	}
	if record.Namespace != r.f.id.Namespace || record.Name != r.f.id.Name || record.UID != r.f.id.UID {
		r.f.t.Errorf("%s was called for %+v", action, record)
	}
	r.mu.Lock()
	r.calls = append(r.calls, fmt.Sprintf("%s %v%s", action, record.Addresses, record.Hostname))
	err := r.err
	r.mu.Unlock()
	if errors.Is(err, errHang) {
		<-ctx.Done()
		return ctx.Err()
	}
	return err
}

func (r *fakeRegistry) failWith(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = err
}

// wantCalls takes the calls since its last call.
func (r *fakeRegistry) wantCalls(want string) {
	r.f.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.calls, ", "); got != want {
		r.f.t.Errorf("the registry got %q, want %q", got, want)
	}
	r.calls = nil
}

// newDNSFixture returns an instance that has its children and another controller's finalizer, and is not registered yet.
func newDNSFixture(t *testing.T) (*fixture, *fakeRegistry) {
	t.Helper()
	instance := newInstance()
	instance.Finalizers = []string{"example.test/other"}
	f := newFixture(t, instance)
	f.expect(createAll)
	dns := &fakeRegistry{f: f}
	f.config.Registry = dns
	return f, dns
}

func newRegisteredFixture(t *testing.T) (*fixture, *fakeRegistry, *operator) {
	t.Helper()
	f, dns := newDNSFixture(t)
	leader := f.startLeader()
	f.wantCondition("Registered", "True Registered 1")
	// The first sync after status.dnsName is stored changes the action to reclaim.
	leader.EnqueueAll()
	settle()
	dns.wantCalls("ensure [10.0.0.1], reclaim [10.0.0.1]")
	f.takeWrites()
	return f, dns, leader
}

func (f *fixture) wantFinalizer(want bool) {
	f.t.Helper()
	finalizers := []string{"example.test/other"}
	if want {
		finalizers = append(finalizers, v1alpha1.FinalizerDNS)
	}
	if got := f.instance().Finalizers; !slices.Equal(got, finalizers) {
		f.t.Errorf("the finalizers are %q, want %q", got, finalizers)
	}
}

func TestRegistration(t *testing.T) {
	const registering = "patch gatewayinstances, " + writeStatus + ", " + writeStatus
	for name, c := range map[string]struct {
		err                    error
		registered, url, event string
		retryAfter             time.Duration
	}{
		"success": {registered: "True Registered 1", url: "http://gw.ns.test"},
		"a name that is taken": {
			err: registry.ErrConflict, registered: "False NameConflict 1", url: "http://gw.ns.svc",
			event: "Warning NameConflict", retryAfter: dnsRecheckInterval,
		},
		"a failing server": {
			err: errServerFailure, registered: "False RegistryFailed 1", url: "http://gw.ns.svc",
			event: "Warning RegistryFailed", retryAfter: time.Second,
		},
	} {
		run(t, name, func(t *testing.T) {
			f, dns := newDNSFixture(t)
			dns.failWith(c.err)
			f.startLeader()
			f.wantWrites(registering)
			f.wantFinalizer(true)
			f.wantCondition("Registered", c.registered)
			f.wantEvents(c.event)
			if status := f.instance().Status; status.URL != c.url || (status.DNSName != "") != (c.err == nil) {
				t.Errorf("the URL is %q, and the DNS name is %q", status.URL, status.DNSName)
			}
			if c.err == nil {
				return
			}

			dns.wantCalls("ensure [10.0.0.1]")
			advance(c.retryAfter)
			dns.wantCalls("ensure [10.0.0.1]")
			f.wantWrites("")

			dns.failWith(nil)
			advance(2 * c.retryAfter)
			f.wantCondition("Registered", "True Registered 1")
		})
	}
}

func TestNoRecordIsWrittenBeforeTheFinalizerIsStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, dns := newDNSFixture(t)
		repair := f.failWrites("patch", "gatewayinstances", apierrors.NewServiceUnavailable("later"))
		f.startLeader()
		dns.wantCalls("")
		f.wantCondition("Registered", "False WriteFailed 1")

		repair()
		advance(f.config.Queue.RetryMax)
		f.wantFinalizer(true)
		f.wantCondition("Registered", "True Registered 1")
	})
}

func TestRecordsFollowTheService(t *testing.T) {
	for name, c := range map[string]struct {
		ingress    []corev1.LoadBalancerIngress
		clusterIPs []string
		calls      string
		registered string
	}{
		"load balancer addresses": {
			ingress:    []corev1.LoadBalancerIngress{{IP: "192.0.2.2"}, {Hostname: "lb.test"}, {IP: "192.0.2.1"}, {IP: "::ffff:192.0.2.1"}},
			clusterIPs: []string{"10.0.0.1"},
			calls:      "reclaim [192.0.2.1 192.0.2.2]", registered: "True Registered 1",
		},
		"load balancer host names": {
			ingress:    []corev1.LoadBalancerIngress{{Hostname: "b.test"}, {Hostname: "a.test"}},
			clusterIPs: []string{"10.0.0.1"},
			calls:      "reclaim []a.test", registered: "True Registered 1",
		},
		"dual stack": {clusterIPs: []string{"fd00::1", "10.0.0.1"}, calls: "reclaim [10.0.0.1 fd00::1]", registered: "True Registered 1"},
		"no change":  {clusterIPs: []string{"10.0.0.1"}, registered: "True Registered 1"},
		"no address": {clusterIPs: []string{"None"}, registered: "False Pending 1"},
	} {
		run(t, name, func(t *testing.T) {
			f, dns, _ := newRegisteredFixture(t)
			f.editService(func(s *corev1.Service) {
				s.Spec.ClusterIPs = c.clusterIPs
				s.Status.LoadBalancer.Ingress = c.ingress
			})
			settle()
			dns.wantCalls(c.calls)
			f.wantCondition("Registered", c.registered)
		})
	}
}

func TestRecordsAreCheckedAtEachResync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, dns, _ := newRegisteredFixture(t)
		dns.failWith(registry.ErrConflict)
		advance(f.config.Resync)
		f.wantCondition("Registered", "False NameConflict 1")
	})
}

func TestAPauseOnlyChecksTheRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, dns, _ := newRegisteredFixture(t)
		dns.failWith(registry.ErrDiffers)
		f.setPaused(true)
		settle()
		advance(dnsRecheckInterval)
		dns.wantCalls("check [10.0.0.1], check [10.0.0.1]")
		f.wantCondition("Registered", "False RecordsDiffer 1")

		dns.failWith(nil)
		f.setPaused(false)
		settle()
		dns.wantCalls("reclaim [10.0.0.1]")
		f.wantCondition("Registered", "True Registered 3")
	})
}

func TestAPausedInstanceGetsNoFinalizer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, dns := newDNSFixture(t)
		dns.failWith(registry.ErrDiffers)
		f.setPaused(true)
		f.startLeader()
		dns.wantCalls("check [10.0.0.1]")
		f.wantFinalizer(false)
	})
}

func TestANewLeaderReclaimsTheNameAndWritesNothing(t *testing.T) {
	for name, err := range map[string]error{"the server answers": nil, "the server hangs": errHang} {
		run(t, name, func(t *testing.T) {
			f, dns, leader := newRegisteredFixture(t)
			dns.failWith(err)
			leader.failOver()
			dns.wantCalls("reclaim [10.0.0.1]")
			f.wantWrites("")
		})
	}
}

func TestAHangingServerBlocksNeitherSyncsNorShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, dns := newDNSFixture(t)
		f.config.Queue.ShutdownGrace = time.Minute
		dns.failWith(errHang)
		leader := f.startLeader()
		f.deleteDeployment()
		settle()
		f.wantWrites("create deployments, " + writeStatus)
		f.wantCondition("Registered", "False Pending 1")

		leader.stop()
		settle()
		select {
		case <-leader.stopped:
		default:
			t.Error("Run has not returned")
		}
		if progress := leader.registrar.jobs[f.key].progress; progress.done {
			t.Errorf("the shutdown was recorded as a result: %+v", progress)
		}
	})
}

func TestWithoutARegistryTheConditionIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _, leader := newRegisteredFixture(t)
		f.config.Registry = nil
		leader.failOver()
		f.wantFinalizer(true)
		status := f.instance().Status
		if f.condition("Registered").Type != "" || status.DNSName != "gw.ns.test" || status.URL != "http://gw.ns.svc" {
			t.Errorf("the status is %+v", status)
		}
	})
}

func TestDeletion(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*fixture, *fakeRegistry)
		calls   string
		// registered is empty if the deletion does not wait.
		registered string
		events     string
	}{
		"success": {prepare: func(*fixture, *fakeRegistry) {}, calls: "remove []"},
		"paused":  {prepare: func(f *fixture, _ *fakeRegistry) { f.setPaused(true) }, calls: "remove []"},
		"a failing server": {
			prepare: func(_ *fixture, dns *fakeRegistry) { dns.failWith(errServerFailure) },
			calls:   "remove []", registered: "Unknown RegistryFailed 2", events: "Warning RegistryFailed",
		},
		"a hanging server": {
			prepare: func(_ *fixture, dns *fakeRegistry) { dns.failWith(errHang) },
			calls:   "remove []", registered: "Unknown Deleting 2",
		},
		"no registry": {
			prepare:    func(f *fixture, _ *fakeRegistry) { f.config.Registry = nil },
			registered: "Unknown NoRegistry 2", events: "Warning NoRegistry",
		},
		"another zone": {
			prepare:    func(_ *fixture, dns *fakeRegistry) { dns.zone = "other.test" },
			registered: "Unknown NoRegistry 2", events: "Warning NoRegistry",
		},
	} {
		run(t, name, func(t *testing.T) {
			f, dns, leader := newRegisteredFixture(t)
			leader.stop()
			settle()
			c.prepare(f, dns)
			f.markDeleted()
			f.startLeader()
			dns.wantCalls(c.calls)
			f.wantFinalizer(c.registered != "")
			if c.registered == "" {
				return
			}
			f.wantCondition("Registered", c.registered)
			f.wantCondition("Ready", "False Deleting 2")
			f.wantEvents(c.events)

			f.editInstance(func(i *v1alpha1.GatewayInstance) {
				i.Annotations = map[string]string{v1alpha1.AnnotationAbandonDNS: "true"}
			})
			settle()
			f.wantFinalizer(false)
			f.wantEvents("Warning Abandoned")
			advance(f.config.Resync)
			dns.wantCalls("")
		})
	}
}

func TestDeletionRetriesUntilTheRecordsAreRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, dns, _ := newRegisteredFixture(t)
		dns.failWith(errServerFailure)
		f.markDeleted()
		settle()
		f.wantFinalizer(true)

		dns.failWith(nil)
		advance(f.config.Resync)
		dns.wantCalls("remove [], remove []")
		f.wantFinalizer(false)
	})
}

// The API server ignores a finalizer that is added while it is already handling the deletion.
func TestRecordsAreRemovedIfTheFinalizerCameTooLate(t *testing.T) {
	record := func(uid string) registry.Record { return registry.Record{Namespace: "ns", Name: "gw", UID: uid} }
	for name, c := range map[string]struct {
		action dnsAction
		then   func(*registrar, cache.ObjectName)
		want   string
	}{
		"deleted": {action: actionEnsure, then: (*registrar).instanceGone, want: "remove 1"},
		"recreated": {
			action: actionReclaim,
			then:   func(r *registrar, key cache.ObjectName) { r.request(key, actionEnsure, record("2")) },
			want:   "remove 1, ensure 2",
		},
		"only checked":             {action: actionCheck, then: (*registrar).instanceGone},
		"removed by the finalizer": {action: actionRemove, then: (*registrar).instanceGone},
		"abandoned": {action: actionEnsure, then: func(r *registrar, key cache.ObjectName) {
			r.forget(key, "1")
			r.instanceGone(key)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dns := &uidRegistry{err: errServerFailure}
			r := newRegistrar(Config{Registry: dns, Resync: time.Hour}, func(cache.ObjectName) {})
			defer shutDown(r.queue)
			key := cache.NewObjectName("ns", "gw")
			r.request(key, c.action, record("1"))
			c.then(r, key)
			if err := r.syncHandler(t.Context(), key); (err != nil) != (c.want != "") {
				t.Errorf("with a failing server, the sync returned %v", err)
			}

			*dns = uidRegistry{}
			if err := r.syncHandler(t.Context(), key); err != nil || strings.Join(dns.calls, ", ") != c.want || len(r.orphans) > 0 {
				t.Errorf("the registry got %q (%v), want %q; %v are left", dns.calls, err, c.want, r.orphans)
			}
		})
	}
}

// A uidRegistry records its calls with the owner's UID, as in "remove 1".
type uidRegistry struct {
	Registry
	err   error
	calls []string
}

func (r *uidRegistry) Ensure(_ context.Context, record registry.Record, _ bool) error {
	r.calls = append(r.calls, "ensure "+record.UID)
	return r.err
}

func (r *uidRegistry) Remove(_ context.Context, record registry.Record) error {
	r.calls = append(r.calls, "remove "+record.UID)
	return r.err
}
