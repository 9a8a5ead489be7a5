//go:build e2e

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

const zone = "gateways.test"

func dnsServer(t testing.TB) corev1.Pod {
	t.Helper()
	return must(kube.CoreV1().Pods("gatehouse-dns").List(ctx, metav1.ListOptions{}))(t).Items[0]
}

func exchange(t testing.TB, message *dns.Msg, secrets map[string]string) *dns.Msg {
	t.Helper()
	reply, _, err := (&dns.Client{Net: "tcp", Timeout: 10 * time.Second, TsigSecret: secrets}).Exchange(message, dnsServer(t).Status.PodIP+":5353")
	check(t, err)
	return reply
}

func zoneSerial(t testing.TB) uint32 {
	t.Helper()
	return exchange(t, new(dns.Msg).SetQuestion(zone+".", dns.TypeSOA), nil).Answer[0].(*dns.SOA).Serial
}

// editZone changes records as an administrator would. A line that starts with "-" removes a record set.
func editZone(t testing.TB, lines ...string) {
	t.Helper()
	update := new(dns.Msg).SetUpdate(zone + ".")
	for _, line := range lines {
		if text, remove := strings.CutPrefix(line, "-"); remove {
			name, kind, _ := strings.Cut(text, " ")
			update.RemoveRRset([]dns.RR{&dns.ANY{Hdr: dns.RR_Header{Name: name + ".", Rrtype: dns.StringToType[kind]}}})
		} else {
			update.Insert([]dns.RR{must(dns.NewRR(line))(t)})
		}
	}
	key := strings.Split(strings.TrimSpace(string(must(os.ReadFile(root+"/hack/local/dns-server/key"))(t))), ":")
	update.SetTsig(key[1]+".", key[0]+".", 300, time.Now().Unix())
	if reply := exchange(t, update, map[string]string{key[1] + ".": key[2]}); reply.Rcode != dns.RcodeSuccess {
		t.Fatalf("editing the zone: %s", dns.RcodeToString[reply.Rcode])
	}
}

func (gwi *testInstance) dnsName() string { return gwi.name + "." + gwi.ns.name + "." + zone }

// lookUp returns a name's records, as in "A 10.0.0.1", sorted.
func lookUp(t testing.TB, name string) (records []string) {
	t.Helper()
	for _, kind := range []uint16{dns.TypeA, dns.TypeAAAA, dns.TypeCNAME, dns.TypeTXT} {
		for _, rr := range exchange(t, new(dns.Msg).SetQuestion(name+".", kind), nil).Answer {
			if rr.Header().Rrtype == kind {
				records = append(records, dns.TypeToString[kind]+" "+strings.TrimPrefix(rr.String(), rr.Header().String()))
			}
		}
	}
	slices.Sort(records)
	return records
}

func awaitRecords(t testing.TB, gwi *testInstance, want ...string) {
	t.Helper()
	slices.Sort(want)
	wait.For(t, func() error {
		have := lookUp(t, gwi.dnsName())
		return wait.That(slices.Equal(have, want), "%s has %v, want %v", gwi.dnsName(), have, want)
	})
}

// awaitRegistered checks status, the Service's address in the zone, and the ownership record.
func (gwi *testInstance) awaitRegistered() {
	gwi.t.Helper()
	gwi.await("Registered", "True", "")
	awaitRecords(gwi.t, gwi, "A "+gwi.service().Spec.ClusterIP)
	want := []string{`TXT "gatehouse/v1 uid=` + string(gwi.get().UID) + `"`}
	wait.For(gwi.t, func() error {
		have := lookUp(gwi.t, "_gatehouse."+gwi.dnsName())
		return wait.That(slices.Equal(have, want), "the ownership record is %v, want %v", have, want)
	})
}

func (gwi *testInstance) expectNoRecords() {
	gwi.t.Helper()
	if left := append(lookUp(gwi.t, gwi.dnsName()), lookUp(gwi.t, "_gatehouse."+gwi.dnsName())...); len(left) > 0 {
		gwi.t.Errorf("%s has %v", gwi.dnsName(), left)
	}
}

// deleteInstances deletes the namespace's instances. Call it while an operator that can remove their DNS records still runs.
func deleteInstances(t testing.TB, ns *namespace) {
	t.Helper()
	ns.kubectl("delete", "gwi", "--all", "--timeout=90s")
}

// refuseDNS makes the DNS server unreachable for the operator, but not for the test.
func refuseDNS(t testing.TB) (restore func()) {
	t.Helper()
	return block(t, "FORWARD", "-p", "tcp", "--dport", "5353", "-j", "REJECT", "--reject-with", "tcp-reset")
}
