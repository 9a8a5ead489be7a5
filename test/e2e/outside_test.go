//go:build e2e

package e2e

import (
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

// unusableNames has the records of the names in outsideZone that must give a backend no address.
var unusableNames = map[string][]string{
	"loopback":          {"A 127.0.0.1"},
	"link-local":        {"A " + linkLocalIP},
	"unspecified":       {"A 0.0.0.0"},
	"ipv6":              {"AAAA ::1", "AAAA ::"},
	"mapped":            {"AAAA ::ffff:127.0.0.1"},
	"mapped-link-local": {"AAAA ::ffff:" + linkLocalIP},
	"alias":             {"CNAME link-local." + outsideZone},
	"missing":           nil,
	"silent":            {noResponse},
}

// checkDNS asks for the SOA record of Knot's zone.
func checkDNS(network, ip string) error {
	client := &dns.Client{Net: network, Timeout: time.Second}
	reply, _, err := client.Exchange(new(dns.Msg).SetQuestion(zone+".", dns.TypeSOA), net.JoinHostPort(ip, "53"))
	if err != nil {
		return err
	}
	return wait.That(reply.Authoritative && len(reply.Answer) == 1, "the response over %s is %v", network, reply)
}

func awaitDNS(t testing.TB, network, ip string) {
	t.Helper()
	wait.For(t, func() error { return checkDNS(network, ip) })
}

// applyNameServer applies the Service name-server, whose endpoint is Knot.
func (ns *namespace) applyNameServer() {
	ns.t.Helper()
	ns.apply(`{apiVersion: v1, kind: Service, metadata: {name: name-server},
		spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}}`)
	ns.apply(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: knot, labels: {kubernetes.io/service-name: name-server}},
		addressType: IPv4, ports: [{name: tcp, port: 5353}, {name: udp, port: 5353, protocol: UDP}],
		endpoints: [{addresses: [` + dnsServer(ns.t).Status.PodIP + `]}]}`)
}

// startOutsideGateway creates a Gateway with a path and a health check for each name, a TCPRoute to the name "moving",
// and a UDPRoute that reaches Knot through two Services.
func startOutsideGateway(ns *namespace) *testGateway {
	ns.t.Helper()
	gateway := ns.applyEdgeGateway(httpListener, `{name: tcp, port: 53, protocol: TCP}`, `{name: udp, port: 53, protocol: UDP}`)
	var services, rules []string
	add := func(label, externalName string) {
		services = append(services, fmt.Sprintf(
			`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: ExternalName, externalName: %s}}`, label, externalName))
		rules = append(rules, fmt.Sprintf(`{matches: [{path: {value: /%s}}], backendRefs: [{name: %[1]s, port: %s}]}`, label, outsidePort))
	}
	for label := range unusableNames {
		add(label, label+"."+outsideZone)
	}
	add("mixed", "mixed."+outsideZone)
	add("moving", "moving."+outsideZone)
	add("unlisted", "moving.example.org")
	ns.apply("{apiVersion: v1, kind: List, items: [" + strings.Join(services, ", ") + "]}")
	ns.applyRoute("outside", strings.Join(rules, ", "))
	ns.applyPolicy("probes", "outside", `healthCheck: {path: /healthz, interval: 1s, timeout: 3s}`)
	ns.applyGatewayAPI("TCPRoute", "outside", `{parentRefs: [{name: edge}], rules: [{backendRefs: [{name: moving, port: `+outsidePort+`}]}]}`)

	ns.applyNameServer()
	ns.applyGatewayAPI("UDPRoute", "knot", `{parentRefs: [{name: edge}],
		rules: [{backendRefs: [{name: name-server, port: 53}, {name: knot, namespace: gatehouse-dns, port: 53, weight: 2}]}]}`)
	grant := fmt.Sprintf(`{apiVersion: gateway.networking.k8s.io/v1, kind: ReferenceGrant, metadata: {name: %s, namespace: gatehouse-dns},
		spec: {from: [{group: gateway.networking.k8s.io, kind: UDPRoute, namespace: %[1]s}], to: [{group: "", kind: Service}]}}`, ns.name)
	must(tryKubectl(grant, "apply", "-f", "-"))(ns.t)
	ns.t.Cleanup(func() { _, _ = tryKubectl(grant, "delete", "-f", "-") })

	contains(ns.t, ns.awaitRoute("outside", "ResolvedRefs", "False", "InvalidKind").Message, "moving.example.org", "--allowed-external-names")
	gateway.await("Programmed", "True", "")
	return gateway
}

func TestUDPAndBackendsOutsideTheCluster(t *testing.T) {
	const allowed = "--allowed-external-names=*.example.net"
	withGatewayAPI(t, operator{args: []string{allowed, "--agent-image=" + releasedImage}})
	world := startOutside(t, operatorPods(t)[0])
	for label, records := range unusableNames {
		world.set(label, records...)
	}
	world.set("mixed", "A 127.0.0.1", "A "+firstOutsideIP, "A "+linkLocalIP)
	world.set("moving", "A "+firstOutsideIP)

	// Each function checks a proxy pod, by its IP.
	awaitMoving := func(ip, want string) {
		t.Helper()
		awaitGet(t, ip, "http://a.test/moving", "200 "+want)
		awaitGet(t, ip, "http://a.test:53", "200 "+want)
	}
	expectNothingForbidden := func(ip string) {
		t.Helper()
		for label := range unusableNames {
			wait.For(t, func() error { return wait.That(world.queryCount(label) > 0, "%s has not been looked up", label) })
			check(t, checkGet(ip, "http://a.test/"+label, "503 no healthy upstream"))
		}
		check(t, checkGet(ip, "http://a.test/unlisted", "500"))
		if count := world.forbidden.Load(); count != 0 {
			t.Fatalf("%d connections reached a loopback or link-local address", count)
		}
	}
	expectDNS := func(ip string) {
		t.Helper()
		wait.For(t, func() (err error) {
			for i := 0; i < 20 && err == nil; i++ {
				err = checkDNS("udp", ip)
			}
			return err
		})
	}

	t.Log("a pod with the release's agent, whose addresses outlast a change of leader")
	old := startOutsideGateway(newNamespace(t))
	oldPod := old.instance.readyPods()[0]
	world.forbidLoopback(oldPod)
	awaitMoving(oldPod.Status.PodIP, firstOutsideIP)
	// DNS gives the new leader no answer for this name.
	world.set("moving", noResponse)
	stop := old.instance.startTraffic(sender{name: "outside", send: func(string) error {
		return checkGet(oldPod.Status.PodIP, "http://a.test/moving", "200")
	}})
	operator{args: []string{allowed}}.deploy(t)
	ns := newNamespace(t)
	current := startOutsideGateway(ns)
	old.instance.forceSync()
	stop()
	world.set("moving", "A "+firstOutsideIP)
	currentPod := current.instance.readyPods()[0]
	world.forbidLoopback(currentPod)
	ips := []string{oldPod.Status.PodIP, currentPod.Status.PodIP}
	for _, ip := range ips {
		awaitMoving(ip, firstOutsideIP)
		awaitGet(t, ip, "http://a.test/mixed", "200 "+firstOutsideIP)
		expectNothingForbidden(ip)
		expectDNS(ip)
	}
	contains(t, ns.runPlugin("explain", current.instance.name, "udp://a.test:53"), "The datagram is forwarded to", "gatehouse-dns/knot:53/udp (66.7%)")
	contains(t, ns.runPlugin("explain", current.instance.name, "a.test:53"), "at moving.example.net")

	t.Log("the guide's examples")
	guide := newNamespace(t)
	partner := certs.New("partner", certs.Options{}, "api.example.net")
	server := world.newServer(firstOutsideIP + ":443")
	server.TLS = &tls.Config{Certificates: []tls.Certificate{must(tls.X509KeyPair(partner.Certificate, partner.Key))(t)}}
	server.StartTLS()
	world.set("api", "A "+firstOutsideIP)
	guide.kubectl("create", "configmap", "partner-ca", "--from-literal=ca.crt="+string(partner.Certificate))
	guide.applyTLSSecret("shop-cert", certs.New("shop", certs.Options{}))
	guide.applyNameServer()
	guide.applyExamples("routing.md")
	awaitGet(t, guide.gateway("edge").address(), "https://shop.example.com/partner", "200 "+firstOutsideIP+":443 api.example.net")
	awaitDNS(t, "udp", guide.gateway("dns").address())
	awaitDNS(t, "tcp", guide.gateway("dns").address())
	wait.For(t, func() error {
		tree, err := guide.tryPlugin("", "status", "dns")
		return wait.That(strings.Contains(tree, "✓ UDPRoute dns"), "the status is (%v)\n%s", err, tree)
	})

	t.Log("a record changes to addresses that must not be dialled")
	world.set("moving", "A 127.0.0.1", "A "+linkLocalIP)
	for _, ip := range ips {
		awaitGet(t, ip, "http://a.test/moving", "503 no healthy upstream")
		expectNothingForbidden(ip)
	}
	world.set("moving", "A "+firstOutsideIP)
	for _, ip := range ips {
		awaitMoving(ip, firstOutsideIP)
	}

	t.Log("with no operator, the current agent follows the record, and the release's keeps its address")
	old.instance.awaitCurrentConfigSaved()
	current.instance.awaitCurrentConfigSaved()
	stopOperator(t)
	world.set("moving", "A "+secondOutsideIP, "A "+linkLocalIP)
	awaitMoving(currentPod.Status.PodIP, secondOutsideIP)
	world.set("moving", "CNAME loopback."+outsideZone)
	awaitGet(t, currentPod.Status.PodIP, "http://a.test/moving", "503 no healthy upstream")
	awaitMoving(oldPod.Status.PodIP, firstOutsideIP)
	for _, ip := range ips {
		expectNothingForbidden(ip)
		expectDNS(ip)
	}

	t.Log("new pods start on the saved configuration")
	oldPod = old.instance.replacePod()
	currentPod = current.instance.replacePod()
	world.forbidLoopback(oldPod)
	world.forbidLoopback(currentPod)
	awaitGet(t, currentPod.Status.PodIP, "http://a.test/mixed", "200 "+firstOutsideIP)
	check(t, checkGet(oldPod.Status.PodIP, "http://a.test/mixed", "503 no healthy upstream"))
	for _, ip := range []string{oldPod.Status.PodIP, currentPod.Status.PodIP} {
		expectNothingForbidden(ip)
		expectDNS(ip)
	}
	startOperator(t)
	awaitGet(t, oldPod.Status.PodIP, "http://a.test/mixed", "200 "+firstOutsideIP)
}
