package xds

import (
	"fmt"
	"strings"
	"testing"
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"gatehouse.dev/gatehouse/pkg/internal/wire"
)

const testProbeTimeout = 2500 * time.Millisecond

// withHealthCheck returns a snapshot whose Envoy cluster "a" has a health check and one endpoint.
func withHealthCheck(t *testing.T, route string) *Snapshot {
	cluster, err := proto.Marshal(&clusterv3.Cluster{Name: "a", HealthChecks: []*corev3.HealthCheck{{Timeout: durationpb.New(testProbeTimeout)}}})
	if err != nil {
		t.Fatal(err)
	}
	return snapshotOf(t, "cluster/a="+string(cluster), "endpoints/a="+string(encodeAssignment("a", encodeEndpoint("10.0.0.1", 80))), "listener/l", "route/r="+route)
}

// after advances the clock, and checks that the session would have woken by then if it has something to send.
func (s *fakeProxy) after(delay time.Duration, want string) {
	s.t.Helper()
	deadline := s.proxy.warmingDeadline(s.now)
	s.now = s.now.Add(delay)
	if want != "" && (deadline.IsZero() || deadline.After(s.now)) {
		s.t.Errorf("the session wakes at %v, want %v", deadline, s.now)
	}
	s.step(nil, want)
}

func (s *fakeProxy) wantStandIns(want bool) {
	s.t.Helper()
	body := s.proxy.watches[endpoints].pending.GetResources()[0].GetResource().GetValue()
	if got := len(wire.Repeated(body, localitiesField)) == 2; got != want {
		s.t.Errorf("that stand-ins are sent is %v", got)
	}
}

func TestWarmingIsInterruptedForARoute(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "p")
	g.Publish(withHealthCheck(t, "changed"))
	s.step(nil, "cluster +a; endpoints +a")
	s.wantStandIns(false)
	s.ack(endpoints, "")
	s.after(warmingLimit-1, "")
	s.after(1, "endpoints +a")
	s.wantStandIns(true)
	s.ack(endpoints, "")
	s.ack(clusters, "route +r")
	s.ack(routes, "")
	wantState(t, g, `map[p:true] "" rolledBack=false`)

	s.after(testProbeTimeout, "")
	s.after(standInMargin, "endpoints +a")
	s.wantStandIns(false)
}

func TestWarmingTakesItsCourseUntilAChangeWaits(t *testing.T) {
	g := NewProxyGroup(routedTo(t, "a"), History{}, nopObserver{})
	s := start(t, g, "p")
	g.Publish(withHealthCheck(t, "a"))
	s.step(nil, "cluster +a; endpoints +a")
	s.ack(endpoints, "")
	s.after(time.Second, "")
	g.Publish(withHealthCheck(t, "changed"))
	s.step(nil, "endpoints +a")
	for range maxInterruptions - 1 {
		s.ack(endpoints, "")
		s.after(warmingLimit, "endpoints +a")
	}
	s.ack(endpoints, "")
	s.after(time.Hour, "")
	s.ack(clusters, "route +r")
}

func TestWarmingIsInterruptedInAStartingProxy(t *testing.T) {
	s := connect(t, NewProxyGroup(withHealthCheck(t, "a"), History{}, nopObserver{}), "p")
	s.subscribe(clusters, "", "cluster +a")
	s.subscribe(endpoints, "a", "endpoints +a")
	s.ack(clusters, "")
	s.ack(endpoints, "")
	s.after(warmingLimit, "endpoints +a")
	s.wantStandIns(true)
}

func TestAProxyThatReconnectsWhileWarmingGetsItsEndpointsAgain(t *testing.T) {
	for name, snapshot := range map[string]*Snapshot{"health check": withHealthCheck(t, "a"), "none": routedTo(t, "a")} {
		t.Run(name, func(t *testing.T) {
			s := connect(t, NewProxyGroup(snapshot, History{}, nopObserver{}), "p")
			s.step(&discoveryv3.DeltaDiscoveryRequest{
				TypeUrl:                 typeURLs[endpoints],
				ResourceNamesSubscribe:  []string{"a"},
				InitialResourceVersions: map[string]string{"a": snapshot.resources[endpoints]["a"].GetVersion()},
			}, "")
			s.after(warmingLimit, "endpoints +a")
			s.wantStandIns(name != "none")
		})
	}
}

func TestStandInsLeadToTheSamePods(t *testing.T) {
	original := endpointsResource("a", "hash@10.96.0.1:80", encodeAssignment("a", encodeEndpoint("10.0.0.1", 80), encodeEndpoint("fd00::1", 81)))
	resource := withStandIns(original, 7)
	assignment := &endpointv3.ClusterLoadAssignment{}
	if err := resource.GetResource().UnmarshalTo(assignment); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, locality := range assignment.GetEndpoints() {
		for _, lb := range locality.GetLbEndpoints() {
			socket := lb.GetEndpoint().GetAddress().GetSocketAddress()
			line := fmt.Sprintf("%d %q %s %d", locality.GetPriority(), locality.GetLocality().GetSubZone(), socket.GetAddress(), socket.GetPortValue())
			for _, additional := range lb.GetEndpoint().GetAdditionalAddresses() {
				line += fmt.Sprintf(" then %s, key %s, exempt %v", additional.GetAddress().GetSocketAddress().GetAddress(),
					lb.GetMetadata().GetFilterMetadata()["envoy.lb"].GetFields()["hash_key"].GetStringValue(),
					lb.GetEndpoint().GetHealthCheckConfig().GetDisableActiveHealthCheck())
			}
			got = append(got, line)
		}
	}
	const want = `0 "7" 10.0.0.1 80
0 "7" fd00::1 81
1 "" 127.0.0.1 0 then 10.0.0.1, key 10.0.0.1:80, exempt true
1 "" 127.0.0.2 0 then fd00::1, key [fd00::1]:81, exempt true`
	if text := strings.Join(got, "\n"); text != want || assignment.GetPolicy().GetOverprovisioningFactor().GetValue() != 200 {
		t.Errorf("got\n%s\nwith the policy %v", text, assignment.GetPolicy())
	}
	if !strings.HasSuffix(resource.GetVersion(), "@10.96.0.1:80") || resource.GetVersion() == original.GetVersion() {
		t.Errorf("the version is %s", resource.GetVersion())
	}
	if empty := endpointsResource("a", "hash", encodeAssignment("a")); withStandIns(empty, 1) != empty {
		t.Error("empty endpoints were changed")
	}
}
