//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
)

// These addresses exist only on an interface that startOutside adds to the cluster's own network namespace.
const (
	firstOutsideIP  = "203.0.113.1"
	secondOutsideIP = "203.0.113.2"
	linkLocalIP     = "169.254.77.1"
	outsidePort     = "8088"
	outsideZone     = "example.net."
	// noResponse is the record of a name whose queries are ignored.
	noResponse = "no response"
)

// An outside stands in for the network beyond the cluster: a DNS zone, servers, and listeners that nothing may dial.
type outside struct {
	t          testing.TB
	clusterDNS string
	// forbidden counts the connections to those listeners.
	forbidden atomic.Int64

	mu      sync.Mutex
	records map[string][]string
	queries map[string]int
}

// startOutside answers the DNS queries of pods for outsideZone, and passes the others on to the cluster's DNS server.
func startOutside(t testing.TB, anyPod corev1.Pod) *outside {
	const device = "outside0"
	run(t, "ip", "link", "add", device, "up", "type", "bridge")
	t.Cleanup(func() { run(t, "ip", "link", "delete", device) })
	for _, ip := range []string{firstOutsideIP, secondOutsideIP, linkLocalIP} {
		run(t, "ip", "address", "add", ip+"/32", "dev", device)
	}

	resolvConf := fmt.Sprintf("/proc/%d/root/etc/resolv.conf", processOf(t, anyPod, anyPod.Spec.Containers[0].Name))
	nameServer := must(dns.ClientConfigFromFile(resolvConf))(t).Servers[0]
	o := &outside{t: t, clusterDNS: net.JoinHostPort(nameServer, "53"), records: map[string][]string{}, queries: map[string]int{}}
	conn := must(new(net.ListenConfig).ListenPacket(ctx, "udp", firstOutsideIP+":0"))(t)
	t.Cleanup(func() { _ = conn.Close() })
	go func() { _ = dns.ActivateAndServe(nil, conn, o) }()
	block(t, "PREROUTING", "-t", "nat", "-p", "udp", "-d", nameServer, "--dport", "53", "-j", "DNAT", "--to", conn.LocalAddr().String())

	for _, ip := range []string{firstOutsideIP, secondOutsideIP} {
		o.newServer(net.JoinHostPort(ip, outsidePort)).Start()
	}
	o.forbid(must(new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(linkLocalIP, outsidePort)))(t))
	return o
}

// newServer returns an unstarted server that responds with its address and the request's Host header.
func (o *outside) newServer(address string) *httptest.Server {
	respond := func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, address, " ", r.Host) }
	server := &httptest.Server{
		Listener: must(new(net.ListenConfig).Listen(ctx, "tcp", address))(o.t),
		Config:   &http.Server{Handler: http.HandlerFunc(respond)},
	}
	o.t.Cleanup(server.Close)
	return server
}

func (o *outside) forbid(listener net.Listener) {
	o.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			o.forbidden.Add(1)
			conn.Close()
		}
	}()
}

// forbidLoopback listens on every address of a proxy pod. It then dials both forbidden listeners from that pod, to show
// that a connection of Envoy's would be counted.
func (o *outside) forbidLoopback(pod corev1.Pod) {
	o.t.Helper()
	network := must(os.Open(fmt.Sprintf("/proc/%d/ns/net", processOf(o.t, pod, "envoy"))))(o.t)
	defer func() { _ = network.Close() }()
	before := o.forbidden.Load()
	inPod := func() error {
		// The thread stays locked, so that it ends with its goroutine.
		runtime.LockOSThread()
		if err := unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", ":"+outsidePort)
		if err != nil {
			return err
		}
		o.forbid(listener)
		for _, ip := range []string{"127.0.0.1", linkLocalIP} {
			conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(ip, outsidePort))
			if err != nil {
				return err
			}
			_, _ = conn.Read(make([]byte, 1)) // The listener closes the connection once it has counted it.
			conn.Close()
		}
		return nil
	}
	done := make(chan error)
	go func() { done <- inPod() }()
	check(o.t, <-done)
	if got := o.forbidden.Add(-2); got != before {
		o.t.Fatalf("the listeners counted %d connections, want 2", got+2-before)
	}
}

// set replaces the records of a label in outsideZone. Each is a type and its data, such as "A 192.0.2.1".
func (o *outside) set(label string, records ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.records[label] = records
}

func (o *outside) queryCount(label string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.queries[label]
}

func (o *outside) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	question := query.Question[0]
	label, inZone := strings.CutSuffix(strings.ToLower(question.Name), "."+outsideZone)
	if !inZone {
		if reply, err := dns.Exchange(query, o.clusterDNS); err == nil {
			_ = w.WriteMsg(reply)
		}
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queries[label]++
	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative = true
	reply.Answer = o.answer(label, question.Qtype)
	switch records := o.records[label]; {
	case len(records) == 0:
		reply.Rcode = dns.RcodeNameError
	case records[0] == noResponse:
		return
	}
	_ = w.WriteMsg(reply)
}

// answer follows a CNAME, as a recursive server does.
func (o *outside) answer(label string, kind uint16) (answer []dns.RR) {
	for _, text := range o.records[label] {
		if text == noResponse {
			continue
		}
		record, err := dns.NewRR(label + "." + outsideZone + " 1 " + text)
		if err != nil {
			o.t.Error(err)
			continue
		}
		if alias, ok := record.(*dns.CNAME); ok {
			return append([]dns.RR{alias}, o.answer(strings.TrimSuffix(alias.Target, "."+outsideZone), kind)...)
		}
		if record.Header().Rrtype == kind {
			answer = append(answer, record)
		}
	}
	return answer
}
