//go:build envoy

package envoy_test

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

const (
	// dropped stands for the response to a datagram that gets none.
	dropped    = "dropped"
	onUDPRoute = `{kind: UDPRoute, name: r}`
)

// startUDPServer responds to each datagram with its name, a space and the datagram.
func startUDPServer(t testing.TB, name string) netip.AddrPort {
	conn := must(new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		buffer := make([]byte, 1<<16)
		for {
			size, from, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = conn.WriteTo(append([]byte(name+" "), buffer[:size]...), from)
		}
	}()
	return netip.MustParseAddrPort(conn.LocalAddr().String())
}

// udpService returns a Service to append to YAML documents, and the fields of a backendRef to it.
func udpService(t testing.TB, namespace, name string) (document, ref string) {
	port := startUDPServer(t, name).Port()
	const service = "\n---\n{kind: Service, metadata: {name: %s, namespace: %s}, spec: {clusterIP: 127.0.0.1, ports: [{port: %d, protocol: UDP}]}}"
	return fmt.Sprintf(service, name, namespace, port), fmt.Sprintf("name: %s, namespace: %s, port: %d", name, namespace, port)
}

// udpGateway has an HTTP and a UDP listener on the rig's port number, and a UDPRoute with the backendRefs.
func (r *rig) udpGateway(backendRefs, more string) *objects.Cluster {
	return objects.Parse(fmt.Sprintf(`kind: Gateway
metadata: {name: gw}
spec: {listeners: [{name: http, port: %d, protocol: HTTP}, {name: udp, port: %[1]d, protocol: UDP}]}
---
{kind: UDPRoute, metadata: {name: r}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [%s]}]}}%s`, r.port, backendRefs, more))
}

// openSession returns a socket that sends from the loopback address to the rig's UDP port.
func (r *rig) openSession(source string) net.Conn {
	dialer := net.Dialer{LocalAddr: &net.UDPAddr{IP: net.ParseIP(source)}}
	conn := must(dialer.DialContext(r.t.Context(), "udp", r.address(r.port)))
	r.t.Cleanup(func() { conn.Close() })
	return conn
}

// responders sends one datagram in each session, and counts the responses by the server's name.
func responders(sessions ...net.Conn) map[string]int {
	marker := fmt.Sprint(time.Now().UnixNano())
	for _, session := range sessions {
		_, _ = session.Write([]byte(marker))
	}
	names := make(chan string)
	for _, session := range sessions {
		go func() {
			_ = session.SetReadDeadline(time.Now().Add(time.Second))
			buffer := make([]byte, 100)
			for {
				size, err := session.Read(buffer)
				if err != nil {
					names <- dropped
					return
				}
				if name, current := strings.CutSuffix(string(buffer[:size]), " "+marker); current {
					names <- name
					return
				}
			}
		}()
	}
	counts := map[string]int{}
	for range sessions {
		counts[<-names]++
	}
	return counts
}

func (r *rig) awaitResponder(session net.Conn, want string) {
	r.t.Helper()
	wait.For(r.t, func() error {
		got := responders(session)
		return wait.That(got[want] == 1, "%s gets %v, want %s", session.LocalAddr(), got, want)
	})
}

// awaitShares waits until 100 new sessions are divided as wanted. Each of Envoy's workers rounds on its own.
func (r *rig) awaitShares(want map[string]int) {
	r.t.Helper()
	wait.Within(r.t, outageTimeout, func() error {
		var sessions []net.Conn
		for range 100 {
			session := r.openSession("127.0.0.1")
			defer session.Close()
			sessions = append(sessions, session)
		}
		got := responders(sessions...)
		isClose := len(got) == len(want)
		for name, count := range want {
			isClose = isClose && got[name] >= count-5 && got[name] <= count+5
		}
		return wait.That(isClose, "the sessions go to %v, want %v", got, want)
	})
}

func TestUDPSharesAPortNumberAndAppliesPolicies(t *testing.T) {
	service, ref := udpService(t, "ns", "a")
	r, _ := startServing(t, func(r *rig) *objects.Cluster { return r.udpGateway("{"+ref+"}", service) })
	with := func(policies string) *xds.Snapshot { return snapshotOf(r.udpGateway("{"+ref+"}", service+policies)) }
	allowed := r.openSession("127.0.0.5")
	denied := r.openSession("127.0.0.6")
	unlisted := r.openSession("127.0.1.1")
	for _, session := range []net.Conn{allowed, denied, unlisted} {
		r.awaitResponder(session, "a")
	}
	r.want(404, "/")

	large := r.openSession("127.0.0.1")
	must(large.Write(make([]byte, 8000)))
	_ = large.SetReadDeadline(time.Now().Add(10 * time.Second))
	if size, err := large.Read(make([]byte, 1<<16)); size != len("a ")+8000 {
		t.Errorf("the response to a large datagram has %d bytes: %v", size, err)
	}

	t.Log("the Gateway's and the route's address rules both apply, also to open sessions")
	rules := policy("owner", onGateway, `addressRules: {deny: [127.0.0.6]}`) + policy("tenant", onUDPRoute, `addressRules: {allow: [127.0.0.0/24]}`)
	r.publish(with(rules))
	wait.For(t, func() error {
		got := []map[string]int{responders(allowed), responders(denied, unlisted), responders(allowed)}
		return wait.That(got[0]["a"] == 1 && got[1][dropped] == 2 && got[2]["a"] == 1, "allowed, refused and allowed sources get %v", got)
	})
	r.log.await(t, `"client":"`+denied.LocalAddr().String())

	t.Log("a rollback closes a listener whose address rules have changed")
	restricted := must(envoy.Restrict(with("").Resources(), with(rules).Resources(), envoy.RestrictOptions{}))
	r.publish(must(xds.NewSnapshot(restricted.Resources)))
	r.awaitResponder(allowed, dropped)
	r.want(404, "/")

	t.Log("the circuit breaker limits sessions, and a health check for the Gateway's other listeners is left out")
	r.publish(with(policy("limit", onUDPRoute, `circuitBreaker: {maxConnections: 1}`) +
		policy("probe", onGateway, `healthCheck: {interval: 1s, timeout: 1s, unhealthyThreshold: 1, healthyThreshold: 1}`)))
	r.awaitResponder(allowed, "a")
	r.awaitResponder(denied, dropped)

	t.Log("a deleted listener ends its sessions")
	r.publish(r.messageSnapshot("only HTTP"))
	r.awaitResponder(allowed, dropped)
}

func TestUDPWeightsHoldWithAndWithoutAnOperator(t *testing.T) {
	r := newOutageRig(t)
	first, firstRef := udpService(t, "ns", "a")
	second, secondRef := udpService(t, "other", "b")
	const grant = `
---
{kind: ReferenceGrant, metadata: {name: g, namespace: other},
  spec: {from: [{group: gateway.networking.k8s.io, kind: UDPRoute, namespace: ns}], to: [{kind: Service}]}}`
	refs := fmt.Sprintf("{%s, weight: 6}, {%s, weight: 2}, {name: missing, port: 1, weight: 2}", firstRef, secondRef)
	snapshot := snapshotOf(r.udpGateway(refs, first+second+grant))
	viaServices := map[string]int{"a": 60, "b": 20, dropped: 20}

	r.save(snapshot)
	r.startProxy()
	r.awaitShares(viaServices)

	pods := map[string][]netip.AddrPort{"a": {startUDPServer(t, "a1"), startUDPServer(t, "a2")}, "b": {startUDPServer(t, "b1")}}
	r.endpoints = xds.NewEndpoints(func(cluster string) *anypb.Any {
		name, _ := model.ParseBackendName(cluster)
		return must(envoy.Endpoints(name, pods[name.Name]))
	}, strings.Clone)
	_, stopOperator := r.startOperator(snapshot)
	r.awaitShares(map[string]int{"a1": 30, "a2": 30, "b1": 20, dropped: 20})

	stopOperator()
	r.awaitShares(viaServices)

	r.startOperator(must(xds.NewSnapshot(must(envoy.Withdraw(snapshot.Resources(), func(model.Grant) bool { return false })))))
	r.awaitAcknowledged()
	r.awaitShares(map[string]int{dropped: 100})
}
