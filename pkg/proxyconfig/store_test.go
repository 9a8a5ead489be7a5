package proxyconfig

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

var (
	recreatedID = pki.Identity{Namespace: "ns", Name: "gw", UID: "uid-2"}
	certSecret  = types.NamespacedName{Namespace: "ns", Name: "cert"}
)

func TestSetSourceRequestsASyncForEachChange(t *testing.T) {
	store := NewStore(Options{Server: &xds.Server{}})
	var requests []string
	store.OnSyncNeeded(func(instance types.NamespacedName, urgent bool) {
		requests = append(requests, fmt.Sprintf("%s urgent=%t", instance, urgent))
	})
	gateway := sourceWith()
	for _, step := range []struct {
		name   string
		id     pki.Identity
		source Source
		want   string
	}{
		{name: "the first source", id: testID, source: gateway, want: "ns/gw urgent=false"},
		{name: "the same source", id: testID, source: gateway},
		{name: "another source", id: testID, source: unknown, want: "ns/gw urgent=true"},
		{name: "the same source for a recreated instance", id: recreatedID, source: unknown, want: "ns/gw urgent=false"},
	} {
		requests = nil
		if step.id == recreatedID && store.Source(step.id).Decided() {
			t.Error("a recreated instance has the source of the deleted one")
		}
		store.SetSource(step.id, step.source)
		if got := strings.Join(requests, ", "); got != step.want || store.Source(step.id) != step.source {
			t.Errorf("%s: the requests are %q, want %q, and the source is %+v", step.name, got, step.want, store.Source(step.id))
		}
	}
}

func TestReportReachesEverySubscriber(t *testing.T) {
	store := NewStore(Options{Server: &xds.Server{}})
	var got []string
	for range 2 {
		store.OnState(func(instance types.NamespacedName, state State) {
			got = append(got, fmt.Sprint(instance, " ", state.Phase))
		})
	}
	instance := &v1alpha1.GatewayInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "gw"}}
	store.Report(IdentityOf(instance), State{Phase: Applied})
	if !slices.Equal(got, []string{"ns/gw Applied", "ns/gw Applied"}) {
		t.Errorf("the subscribers got %q", got)
	}
}

func TestRecreatedInstanceInheritsNothing(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		old := f.serving(route("old"))
		f.store.RememberSaved(testID, f.in.Stored.SavedConfig, f.in.Stored.SavedHash)
		if namespaces := f.store.ServedNamespaces(recreatedID); len(namespaces) > 0 {
			t.Errorf("the new instance has backends in %q", namespaces)
		}

		f.in = Input{ID: recreatedID, Families: f.in.Families}
		f.setSource(unknown)
		f.wantNothingServed()
		if _, err := f.network.Connect(testID, "a"); err == nil || !old.Ended() {
			t.Error("the deleted instance's proxies are still served")
		}
		f.wantServed(f.serving(route("new")), "/new")
		f.wantServed(old, "/old")
	})
}

func TestRecordsAreFreed(t *testing.T) {
	for name, order := range map[string][]func(*Store, types.NamespacedName){
		"the source first": {(*Store).DeleteSource, (*Store).Forget},
		"the source last":  {(*Store).Forget, (*Store).DeleteSource},
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				proxy := f.serving(route("a", needsGrant))
				f.store.SetSource(testID, f.in.Source)
				f.setHold(ReasonPaused)
				f.store.RememberSaved(testID, f.in.Stored.SavedConfig, f.in.Stored.SavedHash)

				order[0](f.store, nameOf(testID))
				if len(f.store.records) != 1 {
					t.Error("one owner has removed the other's part")
				}
				order[1](f.store, nameOf(testID))
				f.store.ServedKeyPairs(testID)(certSecret)
				synctest.Wait()
				if len(f.store.records)+len(f.store.grantUsers) > 0 || !proxy.Ended() {
					t.Errorf("the store still has %v and %v, or a stream", f.store.records, f.store.grantUsers)
				}
			})
		})
	}
}

func sourceWithKey(key model.Secret) Source {
	source := sourceWith(route("a"), route("b", needsGrant))
	port := &source.Gateway.Ports[0]
	port.Protocol = model.TLS
	port.Servers[0].TLS = &model.Termination{KeyPairs: []*model.KeyPair{{Name: certSecret.String(), Chain: "chain", Key: key}}}
	return source
}

func TestServedKeyPair(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		wantKey := func(when string, want model.Secret) {
			t.Helper()
			var got model.Secret
			if pair := f.store.ServedKeyPairs(testID)(certSecret); pair != nil {
				got = pair.Key
			}
			if got != want {
				t.Errorf("%s, the key is %q, want %q", when, string(got), string(want))
			}
		}
		wantKey("before the first sync", "")
		f.setSource(sourceWithKey("first"))
		f.connect("a")
		f.setSource(sourceWithKey("second"))
		wantKey("after a renewal", "second")
		f.setSource(sourceWithKey(fakeproxy.Unsupported))
		f.wantState(Held, ReasonRejected)
		wantKey("during a rollback", "second")
		f.survive()

		f.newLeader()
		saved := f.in.Stored
		f.store.RememberSaved(testID, saved.SavedConfig, "another hash")
		wantKey("with data that the status does not record", "")
		f.store.RememberSaved(testID, saved.SavedConfig, saved.SavedHash)
		wantKey("with the saved configuration", "second")
		if got := f.store.ServedNamespaces(testID); !slices.Equal(got, []string{"ns", "other"}) {
			t.Errorf("the backends are in %q", got)
		}
		f.store.RememberSaved(testID, []byte("tampered"), saved.SavedHash)
		wantKey("after the Secret was overwritten", "second")
		f.store.RememberSaved(testID, nil, "the hash of a newer configuration")
		wantKey("after the status has moved on", "")

		f.store.RememberSaved(testID, saved.SavedConfig, saved.SavedHash)
		f.store.ForgetSaved(nameOf(testID))
		wantKey("after ForgetSaved", "")
		if len(f.store.records) > 0 {
			t.Errorf("a standby still has %v", f.store.records)
		}
	})
}

func TestEndpointsStayCurrentWithoutASync(t *testing.T) {
	for name, hold := range map[string]func(*fixture){
		"applied":     func(*fixture) {},
		"paused":      func(f *fixture) { f.setHold(ReasonPaused) },
		"unknown":     func(f *fixture) { f.setSource(unknown) },
		"rolled back": func(f *fixture) { f.setRoutes(route("a"), route("bad", unsupported)) },
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				proxy := f.serving(route("a"))
				hold(f)
				wantAddress := func(want string) {
					t.Helper()
					assignment := &endpointv3.ClusterLoadAssignment{}
					if err := proxy.Resources()[fakeproxy.Endpoints]["ns/web:80"].UnmarshalTo(assignment); err != nil {
						t.Fatal(err)
					}
					endpoint := assignment.GetEndpoints()[0].GetLbEndpoints()[0].GetEndpoint()
					if got := endpoint.GetAddress().GetSocketAddress().GetAddress(); got != want {
						t.Errorf("the endpoint is %s, want %s", got, want)
					}
				}
				wantAddress("10.0.0.1")

				f.resolver.mu.Lock()
				f.resolver.addresses = []netip.AddrPort{netip.MustParseAddrPort("10.1.0.7:8080")}
				f.resolver.mu.Unlock()
				f.store.EndpointsChanged(types.NamespacedName{Namespace: "ns", Name: "web"})
				synctest.Wait()
				wantAddress("10.1.0.7")
				if f.syncNeeded.Load() {
					t.Error("a change of endpoints caused a sync")
				}
			})
		})
	}
}

func TestMetrics(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		f.serving(route("a"))
		f.connect("b").Disconnect()
		synctest.Wait()
		f.setRoutes(route("bad", unsupported))
		values := map[string]float64{}
		for _, family := range must(f.registry.Gather()) {
			metric := family.GetMetric()[0]
			values[family.GetName()] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
		if values["gatehouse_xds_connected_proxies"] != 1 || values["gatehouse_xds_rejections_total"] != 1 {
			t.Errorf("the metrics are %v", values)
		}
	})
}
