package resources

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

var httpSettings = ServiceSettings{Ports: []corev1.ServicePort{Port(80, "http")}}

func TestNewService(t *testing.T) {
	wantNewChild(t, Service(newInstance(t, "{}"), httpSettings, nil).ObjectMeta, "shop")
}

func TestService(t *testing.T) {
	const (
		http         = "ports: [{name: http, protocol: TCP, port: 80, targetPort: 80}]"
		httpNodePort = "ports: [{name: http, protocol: TCP, port: 80, targetPort: 80, nodePort: 30080}]"
		options      = "loadBalancerClass: metal, loadBalancerSourceRanges: [192.0.2.0/24], externalTrafficPolicy: Local, " +
			"ipFamilyPolicy: SingleStack, ipFamilies: [IPv6]"
		optionKeys = "field:externalTrafficPolicy,field:ipFamilies,field:ipFamilyPolicy,field:loadBalancerClass,field:loadBalancerSourceRanges"
	)
	addressed := ServiceSettings{Ports: httpSettings.Ports, ExternalIPs: []string{"192.0.2.1"}, LoadBalancerIP: "192.0.2.2"}
	for name, c := range map[string]struct {
		spec                 string
		settings             ServiceSettings
		current, currentKeys string
		want, wantKeys       string
	}{
		"defaults": {want: "type: ClusterIP, " + http},
		"other ports are named by protocol and number": {
			settings: ServiceSettings{Ports: []corev1.ServicePort{Port(8080, "http")}},
			want:     "type: ClusterIP, ports: [{name: http-8080, protocol: TCP, port: 8080, targetPort: 8080}]",
		},
		"optional settings are applied": {
			spec: "type: LoadBalancer, " + options,
			want: "type: LoadBalancer, " + options + ", " + http, wantKeys: optionKeys,
		},
		"settings removed from the spec are cleared": {
			spec: "type: LoadBalancer", current: options, currentKeys: optionKeys,
			want: "ipFamilyPolicy: SingleStack, type: LoadBalancer, " + http,
		},
		"settings of other writers are kept": {
			spec: "type: LoadBalancer", current: options + ", clusterIP: 192.0.2.9",
			want: "type: LoadBalancer, clusterIP: 192.0.2.9, " + options + ", " + http,
		},
		"fields that the type rules out are cleared": {
			current: "type: ExternalName, externalName: example.com, loadBalancerSourceRanges: [192.0.2.0/24], " + httpNodePort,
			want:    "type: ClusterIP, " + http,
		},
		"the selector and extra ports are repaired": {
			current: "selector: {a: b}, ports: [{name: extra, port: 81}]",
			want:    "type: ClusterIP, " + http,
		},
		"a node port is kept when its port was renamed": {
			spec: "type: NodePort", current: "ports: [{name: edited, port: 80, nodePort: 30080}, {name: gone, port: 1, nodePort: 30001}]",
			want: "type: NodePort, " + httpNodePort,
		},
		"a node port is kept when its port was renumbered": {
			spec: "type: NodePort", current: "ports: [{name: http, port: 81, nodePort: 30080}]",
			want: "type: NodePort, " + httpNodePort,
		},
		"the second IP family from the API server is kept": {
			spec: "ipFamilies: [IPv6]", current: "ipFamilies: [IPv6, IPv4]",
			want: "type: ClusterIP, ipFamilies: [IPv6, IPv4], " + http, wantKeys: "field:ipFamilies",
		},
		"another primary IP family replaces both": {
			spec: "ipFamilies: [IPv4]", current: "ipFamilies: [IPv6, IPv4]",
			want: "type: ClusterIP, ipFamilies: [IPv4], " + http, wantKeys: "field:ipFamilies",
		},
		"a LoadBalancer gets the Gateway's addresses": {
			spec: "type: LoadBalancer", settings: addressed,
			want:     "type: LoadBalancer, externalIPs: [192.0.2.1], loadBalancerIP: 192.0.2.2, " + http,
			wantKeys: "field:externalIPs,field:loadBalancerIP",
		},
		"other types get no load balancer IP": {
			settings: addressed,
			want:     "type: ClusterIP, externalIPs: [192.0.2.1], " + http, wantKeys: "field:externalIPs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			instance := newInstance(t, "service: {"+c.spec+"}")
			if c.settings.Ports == nil {
				c.settings = httpSettings
			}
			current := &corev1.Service{Spec: parse[corev1.ServiceSpec](t, "{"+c.current+"}")}
			current.Annotations = map[string]string{annotationManagedKeys: c.currentKeys}
			before := current.DeepCopy()
			want := parse[corev1.ServiceSpec](t, "{"+c.want+"}")
			want.Selector = Selector(instance)

			got := Service(instance, c.settings, current)
			wantEqual(t, "spec", got.Spec, want)
			wantEqual(t, "managed keys", got.Annotations["gatehouse.dev/from-spec"], c.wantKeys)
			wantEqual(t, "the builder modified the current Service", current, before)
			wantEqual(t, "the second build", Service(instance, c.settings, got), got)
		})
	}
}

func TestLeadsToProxies(t *testing.T) {
	instance := newInstance(t, "{}")
	for name, edit := range map[string]func(*corev1.ServiceSpec){
		"unchanged":   func(*corev1.ServiceSpec) {},
		"selector":    func(s *corev1.ServiceSpec) { s.Selector["a"] = "b" },
		"port":        func(s *corev1.ServiceSpec) { s.Ports[0].Port++ },
		"target port": func(s *corev1.ServiceSpec) { s.Ports[0].TargetPort.IntVal++ },
		"protocol":    func(s *corev1.ServiceSpec) { s.Ports[0].Protocol = corev1.ProtocolUDP },
		"extra port":  func(s *corev1.ServiceSpec) { s.Ports = append(s.Ports, Port(443, "https")) },
	} {
		service := Service(instance, httpSettings, nil)
		edit(&service.Spec)
		wantEqual(t, name, LeadsToProxies(instance, []int32{80}, service), name == "unchanged")
	}
}
