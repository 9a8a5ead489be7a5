package proxyconfig_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
)

var sharedID = pki.Identity{Namespace: "ns", Name: "front", UID: "1"}

const webListeners = `{name: http, port: 80, protocol: HTTP}, {name: other, port: 8080, protocol: HTTP},
  {name: https, port: 443, protocol: HTTPS, hostname: "*.test", tls: {certificateRefs: [{name: gateway}]}}`

func gatewaySide(listeners string, hosts ...string) proxyconfig.Source {
	c := objects.Parse(fmt.Sprintf(`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [%s]}}
---
{kind: HTTPRoute, metadata: {name: route}, spec: {parentRefs: [{name: gw}], hostnames: [%s], rules: [{}]}}`, listeners, strings.Join(hosts, ", ")))
	c.Add(certs.New("gateway", certs.Options{}, "*.test").Secret("ns", "gateway"))
	return proxyconfig.Source{Kind: proxyconfig.SourceGateway, Gateway: &proxyconfig.GatewaySource{Gateway: "gw", Ports: c.Translate(time.Now()).Ports}}
}

func ingressSide(shares bool, hosts ...string) *proxyconfig.IngressSource {
	c := &objects.Cluster{}
	c.Add(certs.New("ingress", certs.Options{}, "both.test").Secret("ns", "ingress"))
	for _, host := range hosts {
		ingresses.Add(c, host, host, "", "/ web").Spec.TLS = []networkingv1.IngressTLS{{SecretName: "ingress"}}
	}
	instance := &v1alpha1.GatewayInstance{}
	instance.Spec.Ingress.ShareWithGateway = shares
	return ingresses.Translate(c, ingress.Options{}).Source(instance, nil, ingress.Options{})
}

func TestAHostNameStaysWithTheSideThatHadItFirst(t *testing.T) {
	store := proxyconfig.NewStore(proxyconfig.Options{Server: &xds.Server{}})
	want := func(ofGateway, certificates string) {
		t.Helper()
		ports := store.Source(sharedID).Gateway.Ports
		resources, err := envoy.Build(model.Instance{Families: model.Families{IPv4: true}, Ports: ports[:2]})
		if err != nil || len(ports) != 3 {
			t.Fatal(len(ports), err)
		}
		hosts := proxyconfig.GatewayHostsIn(resources).UnsortedList()
		slices.Sort(hosts)
		var servers []string
		for _, server := range ports[1].Servers {
			servers = append(servers, server.Name+"="+server.TLS.KeyPairs[0].Name[strings.IndexByte(server.TLS.KeyPairs[0].Name, '/')+1:])
		}
		if fmt.Sprint(hosts) != ofGateway || fmt.Sprint(servers) != certificates {
			t.Errorf("the Gateway has %v, and the certificates are %v; want %s and %s", hosts, servers, ofGateway, certificates)
		}
	}
	store.SetSource(sharedID, gatewaySide(webListeners, "both.test", "route.test"))
	store.SetIngressSource(sharedID, ingressSide(true, "both.test", "ingress.test"))
	want("[route.test]", "[*=self-signed *.test=gateway both.test=ingress ingress.test=self-signed]")
	store.SetIngressSource(sharedID, ingressSide(true, "ingress.test"))
	want("[both.test route.test]", "[*=self-signed *.test=gateway ingress.test=self-signed]")
	store.SetIngressSource(sharedID, ingressSide(true, "both.test", "ingress.test"))
	want("[both.test route.test]", "[*=self-signed *.test=gateway ingress.test=self-signed]")
}

func TestWhatTwoSidesMakeTogether(t *testing.T) {
	behindBalancer := ingressSide(true)
	behindBalancer.Ports[0].ProxyProtocol = true
	for name, c := range map[string]struct {
		gateway proxyconfig.Source
		ingress *proxyconfig.IngressSource
		ports   int
		problem string
	}{
		"Ingresses alone":        {gateway: proxyconfig.Source{Kind: proxyconfig.SourceNone}, ingress: ingressSide(false, "a.test"), ports: 2},
		"a Gateway alone":        {gateway: gatewaySide(webListeners, "a.test"), ingress: &proxyconfig.IngressSource{}, ports: 3},
		"no consent":             {gateway: gatewaySide(webListeners, "a.test"), ingress: ingressSide(false), problem: "shareWithGateway"},
		"another protocol":       {gateway: gatewaySide("{name: tcp, port: 443, protocol: TCP}", "a.test"), ingress: ingressSide(true), problem: "port 443"},
		"other client addresses": {gateway: gatewaySide(webListeners, "a.test"), ingress: behindBalancer, problem: "clientAddress"},
		"unknown Ingresses":      {gateway: gatewaySide(webListeners, "a.test"), ingress: &proxyconfig.IngressSource{Problem: "unreadable"}, problem: "unreadable"},
	} {
		store := proxyconfig.NewStore(proxyconfig.Options{Server: &xds.Server{}})
		store.SetSource(sharedID, c.gateway)
		store.SetIngressSource(sharedID, c.ingress)
		got := store.Source(sharedID)
		if (got.Kind == proxyconfig.SourceUnknown) != (c.problem != "") || !strings.Contains(got.Problem, c.problem) || c.ports > 0 && len(got.Gateway.Ports) != c.ports {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestANewLeaderFindsTheHostOfATLSRoute(t *testing.T) {
	c := objects.Parse(`{kind: Gateway, metadata: {name: gw}, spec: {listeners: [{name: tls, port: 443, protocol: TLS, tls: {mode: Passthrough}}]}}
---
{kind: TLSRoute, metadata: {name: db}, spec: {parentRefs: [{name: gw}], hostnames: [db.test], rules: [{backendRefs: [{name: web, port: 80}]}]}}`)
	ingresses.Add(c, "stream", "stream.test", "ssl-passthrough: 'true'", "/ web")
	gateway := &proxyconfig.GatewaySource{Gateway: "gw", Ports: c.Translate(time.Now()).Ports}
	both, err := proxyconfig.Share(gateway, ingresses.Translate(c, ingress.Options{}).Source(&v1alpha1.GatewayInstance{}, nil, ingress.Options{}), nil)
	if err != nil {
		t.Fatal(err)
	}
	resources, err := envoy.Build(model.Instance{Families: model.Families{IPv4: true}, Ports: both.Source.Ports})
	if hosts := proxyconfig.GatewayHostsIn(resources).UnsortedList(); err != nil || !slices.Equal(hosts, []string{"db.test"}) {
		t.Errorf("the Gateway has %q (%v)", hosts, err)
	}
}

func TestAListenerSetCannotHoldASharedInstance(t *testing.T) {
	input := objects.Parse(`{kind: Gateway, metadata: {name: gw},
  spec: {allowedListeners: {namespaces: {from: All}}, listeners: [{name: other, port: 8080, protocol: HTTP}]}}
---
{kind: ListenerSet, metadata: {name: set}, spec: {parentRef: {name: gw}, listeners: [
  {name: wrong, port: 443, protocol: HTTP}, {name: http, port: 80, protocol: HTTP}, {name: udp, port: 443, protocol: UDP}]}}`).Load()
	input.SharedWithIngresses = true
	gateway := &proxyconfig.GatewaySource{Gateway: "gw", Ports: translate.Translate(input, nil, time.Now()).Ports}
	if _, err := proxyconfig.Share(gateway, ingressSide(true, "a.test"), nil); err != nil || len(gateway.Ports) != 3 {
		t.Errorf("the Gateway has %d ports, and sharing gives %v", len(gateway.Ports), err)
	}
}
