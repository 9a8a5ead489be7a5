//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/miekg/dns"

	"gatehouse.dev/gatehouse/test/wait"
)

var dnsOperator = operator{dns: true, args: []string{"--resync-period=1s", "--retry-max-delay=1s"}}

func TestDNS(t *testing.T) {
	dnsOperator.deploy(t)
	if transfer := exchange(t, new(dns.Msg).SetAxfr(zone+"."), nil); transfer.Rcode == dns.RcodeSuccess {
		t.Fatal("the server allows a zone transfer, so these tests would not show that none is needed")
	}

	parallel(t, "a name is registered, stays at 0 replicas, and is removed", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(1, "named")
		gwi.awaitRegistered()
		if instance := gwi.get(); instance.Status.URL != "http://"+gwi.dnsName() || !slices.Equal(instance.Finalizers, []string{"gatehouse.dev/dns"}) {
			t.Errorf("url %s, finalizers %v", instance.Status.URL, instance.Finalizers)
		}
		ns.kubectl("scale", "gwi/gw", "--replicas=0")
		gwi.await("Ready", "False", "ScaledToZero")
		gwi.awaitRegistered()
		if finalizers := ns.kubectl("get", "deployments,services,secrets", "-o", "jsonpath={..finalizers}"); finalizers != "" {
			t.Errorf("children have finalizers: %s", finalizers)
		}
		ns.kubectl("delete", "gwi/gw")
		gwi.expectNoRecords()
		ns.awaitEmpty()
		ns.expectNoLoggedErrors()
	})

	parallel(t, "the name follows the load balancer", func(t *testing.T, ns *namespace) {
		gwi := ns.createIdleInstance(strings.Repeat("long", 15))
		gwi.patch(`{"spec":{"service":{"type":"LoadBalancer"}}}`)
		gwi.awaitRegistered()
		ingress := func(entries ...string) {
			ns.kubectl("patch", "service", gwi.name, "--subresource=status", mergePatch, "-p",
				`{"status":{"loadBalancer":{"ingress":[`+strings.Join(entries, ",")+`]}}}`)
		}
		// The update is far above 512 bytes, even without its signature.
		var entries, records []string
		for i := 1; i <= 20; i++ {
			entries = append(entries, fmt.Sprintf(`{"ip":"192.0.2.%d"},{"ip":"2001:db8::%d"}`, i, i))
			records = append(records, fmt.Sprint("A 192.0.2.", i), fmt.Sprint("AAAA 2001:db8::", i))
		}
		ingress(entries...)
		awaitRecords(t, gwi, records...)
		ingress(`{"hostname":"balancer.example.com"}`)
		awaitRecords(t, gwi, "CNAME balancer.example.com.")
		ingress()
		gwi.awaitRegistered()
		ingress(`{"hostname":"balancer.example.com"}`)
		awaitRecords(t, gwi, "CNAME balancer.example.com.")
		deleteInstances(t, ns)
		gwi.expectNoRecords()
	})

	parallel(t, "lost and changed records are restored", func(t *testing.T, ns *namespace) {
		gwi := ns.createIdleInstance("gw")
		name := gwi.dnsName()
		for _, edit := range [][]string{
			{"-" + name + " A"},
			{name + ". 60 A 192.0.2.1"},
			{"-" + name + " A", name + ". 60 CNAME elsewhere.example.com."},
			{"-_gatehouse." + name + " TXT"},
			{"-" + name + " A", "-_gatehouse." + name + " TXT"},
		} {
			gwi.awaitRegistered()
			editZone(t, edit...)
		}
		gwi.awaitRegistered()

		editZone(t, name+`. 60 TXT "theirs"`)
		deleteInstances(t, ns)
		awaitRecords(t, gwi, `TXT "theirs"`)
	})

	parallel(t, "a foreign name is neither overwritten nor removed", func(t *testing.T, ns *namespace) {
		plain := ns.instance("plain")
		marked := ns.instance("marked")
		editZone(t, plain.dnsName()+". 60 A 192.0.2.1", marked.dnsName()+". 60 A 192.0.2.1",
			"_gatehouse."+marked.dnsName()+`. 60 TXT "gatehouse/v1 uid=other"`)
		for _, gwi := range []*testInstance{plain, marked} {
			ns.createIdleInstance(gwi.name)
			contains(t, gwi.await("Registered", "False", "NameConflict").Message, gwi.dnsName())
			gwi.awaitField("gwi/"+gwi.name, "{.status.url}", "http://"+gwi.name+"."+ns.name+".svc")
		}
		ns.kubectl("delete", "gwi/marked")
		for _, gwi := range []*testInstance{plain, marked} {
			awaitRecords(t, gwi, "A 192.0.2.1")
		}
		editZone(t, "-"+plain.dnsName()+" A")
		plain.awaitRegistered()
		deleteInstances(t, ns)
	})

	parallel(t, "a wildcard is no conflict", func(t *testing.T, ns *namespace) {
		editZone(t, "*."+ns.name+"."+zone+". 60 A 192.0.2.1")
		ns.createIdleInstance("gw").awaitRegistered()
		deleteInstances(t, ns)
	})

	parallel(t, "delete and recreate under one name", func(_ *testing.T, ns *namespace) {
		for range 3 {
			ns.createInstance("gw", spec{Replicas: new(int32(0))})
			ns.kubectl("delete", "gwi/gw")
			ns.createIdleInstance("gw").awaitRegistered()
			ns.kubectl("delete", "gwi/gw")
		}
		ns.instance("gw").expectNoRecords()
		ns.expectNoLoggedErrors()
	})

	parallel(t, "deleting the namespace cleans up", func(t *testing.T, ns *namespace) {
		gwi := ns.createIdleInstance("gw")
		gwi.awaitRegistered()
		kubectl(t, "delete", "namespace", ns.name, "--wait=false")
		gwi.awaitGone()
		gwi.expectNoRecords()
	})

	parallel(t, "a pause stops repairs but not the cleanup", func(t *testing.T, ns *namespace) {
		gwi := ns.createIdleInstance("gw")
		gwi.awaitRegistered()
		applied := gwi.pause()
		gwi.forceSync()
		editZone(t, gwi.dnsName()+". 60 A 192.0.2.1")
		gwi.awaitAtGeneration(applied, "Registered", "False", "RecordsDiffer")
		awaitRecords(t, gwi, "A 192.0.2.1", "A "+gwi.service().Spec.ClusterIP)
		deleteInstances(t, ns)
		gwi.expectNoRecords()
	})
}

func TestDNSServerHangs(t *testing.T) {
	dnsOperator.deploy(t)
	ns := newNamespace(t)
	waits := ns.createIdleInstance("waits")
	abandons := ns.createIdleInstance("abandons")
	waits.awaitRegistered()
	abandons.awaitRegistered()
	abandoned := "A " + abandons.service().Spec.ClusterIP

	thaw := freeze(t, dnsServer(t), "knot")
	gwi := ns.createInstance("gw", spec{Message: new("not waiting")})
	gwi.await("Programmed", "True", "")
	gwi.setMessage("still not waiting")
	gwi.await("Programmed", "True", "")
	check(t, gwi.allPodsServe("still not waiting"))
	contains(t, gwi.await("Ready", "False", "RegistryFailed").Message, "knot.gatehouse-dns.svc", "no answer")

	waits.delete()
	contains(t, waits.await("Registered", "Unknown", "RegistryFailed").Message, "Deletion waits", "no answer", "gatehouse.dev/abandon-dns")
	wait.For(t, func() error {
		return wait.That(strings.Contains(asJSON(t, waits.events("RegistryFailed")), "Deletion waits"), "no event says that deletion waits")
	})
	waits.pause()
	waits.await("Ready", "False", "Deleting")

	ns.kubectl("annotate", "gwi/abandons", "gatehouse.dev/abandon-dns=true")
	ns.kubectl("delete", "gwi/abandons")

	thaw()
	waits.awaitGone()
	waits.expectNoRecords()
	gwi.awaitReady()
	awaitRecords(t, abandons, abandoned)
	deleteInstances(t, ns)
}

// Each instance is held just before one step, by refusing that step. Then both replicas are killed.
func TestDNSSurvivesAKillBetweenSteps(t *testing.T) {
	dnsOperator.deploy(t)
	ns := newNamespace(t)
	zero := spec{Replicas: new(int32(0))}
	removed := ns.createIdleInstance("removed")
	notRemoved := ns.createIdleInstance("not-removed")
	removed.awaitRegistered()
	notRemoved.awaitRegistered()
	allow := ns.denyOperatorWrites("steps", "request.resource.resource == 'gatewayinstances' && "+
		"(has(request.subResource) ? request.name.startsWith('written') : request.name in ['no-finalizer', 'removed'])")

	noFinalizer := ns.createInstance("no-finalizer", zero)
	noFinalizer.await("Registered", "False", "WriteFailed")
	written := ns.createInstance("written", zero)
	writtenThenDeleted := ns.createInstance("written-then-deleted", zero)
	for _, gwi := range []*testInstance{written, writtenThenDeleted} {
		wait.For(t, func() error { return wait.That(len(lookUp(t, gwi.dnsName())) == 1, "%s has no record", gwi.name) })
	}
	removed.delete()
	awaitRecords(t, removed)
	noFinalizer.expectNoRecords() // the finalizer comes before the first write

	restore := refuseDNS(t)
	finalizerOnly := ns.createInstance("finalizer-only", zero)
	finalizerThenDeleted := ns.createInstance("finalizer-then-deleted", zero)
	finalizerOnly.await("Registered", "False", "RegistryFailed")
	finalizerThenDeleted.await("Registered", "False", "RegistryFailed")
	notRemoved.delete()
	notRemoved.await("Registered", "Unknown", "RegistryFailed")

	leader, standby := leaderAndStandby(t)
	signal(t, standby, "gatehouse", syscall.SIGKILL)
	signal(t, leader, "gatehouse", syscall.SIGKILL)
	writtenThenDeleted.delete()
	finalizerThenDeleted.delete()
	restore()
	allow()

	for _, gwi := range []*testInstance{noFinalizer, finalizerOnly, written} {
		gwi.awaitRegistered()
	}
	for _, gwi := range []*testInstance{removed, notRemoved, writtenThenDeleted, finalizerThenDeleted} {
		gwi.awaitGone()
		gwi.expectNoRecords()
	}
	deleteInstances(t, ns)
}

func TestDNSWithoutItsOperator(t *testing.T) {
	dnsOperator.deploy(t)
	ns := newNamespace(t)
	gwi := ns.createIdleInstance("gw")
	stuck := ns.createIdleInstance("stuck")
	gwi.awaitRegistered()
	stuck.awaitRegistered()

	defaultOperator.deploy(t)
	gwi.delete()
	contains(t, gwi.await("Registered", "Unknown", "NoRegistry").Message, "--dns-server", gwi.dnsName())
	gwi.awaitEvent("NoRegistry")

	refused := func(answer, want string) {
		if out, err := ns.tryPlugin(answer, "release", "--all"); err == nil || !strings.Contains(out, want) || len(stuck.get().Finalizers) == 0 {
			t.Errorf("want it refused with %q, have (%v) %s", want, err, out)
		}
	}
	refused("y\n", "an operator runs in "+operatorNamespace)
	stopOperator(t)
	stuck.delete()
	refused("", stuck.dnsName()+" and _gatehouse."+stuck.dnsName())
	contains(t, must(ns.tryPlugin("y\n", "release", "--all"))(t), ns.name+"/stuck released")
	gwi.awaitGone()
	stuck.awaitGone()
	ns.awaitEmpty()
}
