package plugin

import (
	"encoding/base64"
	"fmt"

	"gatehouse.dev/gatehouse/test/certs"
)

const (
	accepted = "conditions: [{type: Accepted, status: 'True'}]"
	ready    = "conditions: [{type: Ready, status: 'True'}, {type: Programmed, status: 'True'}, {type: Saved, status: 'True'}]"
	// shopEndpoints are those of the Service "shop".
	shopEndpoints = `{kind: EndpointSlice, metadata: {name: shop, labels: {kubernetes.io/service-name: shop}},
		addressType: IPv4, ports: [{port: 8080}], endpoints: [{addresses: [10.0.0.1]}]}`
	// readyPod is the status of a pod.
	readyPod = "phase: Running, conditions: [{type: Ready, status: 'True'}]"
)

// instanceObject returns the instance "gw".
func instanceObject(spec, status string) string {
	return "{kind: GatewayInstance, metadata: {name: gw, uid: gw-uid}, spec: {" + spec + "}, status: {" + status + "}}"
}

// podObject returns a pod of the instance "gw". The metadata starts with the pod's name.
func podObject(metadata, status string) string {
	labels := "labels: {gatehouse.dev/instance: gw, gatehouse.dev/instance-uid: gw-uid}"
	return "{kind: Pod, metadata: {name: " + metadata + ", " + labels + "}, status: {" + status + "}}"
}

func routeObject(kind, name, parent, spec, conditions string) string {
	return fmt.Sprintf("{kind: %s, metadata: {name: %s}, spec: {parentRefs: [%s], %s}, status: {parents: [{parentRef: %[3]s, %[5]s}]}}",
		kind, name, parent, spec, conditions)
}

// gatewayObjects returns the Gateway "edge", its instance "gw", and one attached object of each kind.
func gatewayObjects() []string {
	const backend = "backendRefs: [{name: shop, port: 80}]"
	pair := certs.New("shop", certs.Options{}, "shop.example.com")
	encode := base64.StdEncoding.EncodeToString
	return []string{
		instanceObject("", "gateway: edge, replicas: 1, readyReplicas: 1, configVersion: v2, pods: [{name: gw-a, configVersion: v2}], "+ready),
		podObject("gw-a", readyPod),
		"{kind: Namespace, metadata: {name: team, labels: {routes: allowed}}}",
		"{kind: Service, metadata: {name: shop}, spec: {clusterIP: 192.0.2.9, ports: [{port: 80, protocol: TCP}]}}",
		shopEndpoints,
		fmt.Sprintf("{kind: Secret, metadata: {name: cert}, type: kubernetes.io/tls, data: {tls.crt: %s, tls.key: %s}}",
			encode(pair.Certificate), encode(pair.Key)),
		`{kind: Gateway, metadata: {name: edge}, spec: {allowedListeners: {namespaces: {from: Same}}, listeners: [
		  {name: https, port: 443, protocol: HTTPS, hostname: shop.example.com, tls: {mode: Terminate, certificateRefs: [{name: cert}]},
		   allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {routes: allowed}}}}},
		  {name: tls, port: 8443, protocol: TLS, tls: {mode: Passthrough}}]},
		 status: {addresses: [{value: 192.0.2.1}], ` + accepted + `, listeners: [{name: https, ` + accepted + `}, {name: tls, ` + accepted + `}]}}`,
		`{kind: ListenerSet, metadata: {name: extra}, spec: {parentRef: {name: edge}, listeners: [{name: db, port: 5432, protocol: TCP}]},
		 status: {` + accepted + `, listeners: [{name: db, ` + accepted + `}]}}`,
		routeObject("HTTPRoute", "shop", "{name: edge, sectionName: https}", "hostnames: [shop.example.com], rules: ["+
			"{name: basket, matches: [{method: POST, headers: [{type: Exact, name: X-Canary, value: 'yes'}], path: {type: Exact, value: /basket}}], "+
			backend+"}, {name: rest, matches: [{path: {type: PathPrefix, value: /}}], "+backend+"}]", accepted),
		routeObject("GRPCRoute", "unattached", "{name: edge, sectionName: nowhere}", "rules: []",
			"conditions: [{type: Accepted, status: 'False', reason: NoMatchingParent, message: No such listener}]"),
		routeObject("TLSRoute", "mail", "{name: edge, sectionName: tls}", "hostnames: [mail.example.com], rules: [{"+backend+"}]", accepted),
		routeObject("TCPRoute", "db", "{kind: ListenerSet, name: extra}", "rules: [{"+backend+"}]", accepted),
		`{kind: TrafficPolicy, metadata: {name: keys},
		 spec: {targetRefs: [{kind: HTTPRoute, name: shop, sectionName: basket}], apiKey: {header: X-Key, secretRef: {name: keys}}},
		 status: {ancestors: [{ancestorRef: {kind: Gateway, namespace: team, name: edge}, ` + accepted + `}]}}`,
		"{kind: Secret, metadata: {name: keys}, data: {ann: " + encode([]byte("open-sesame")) + "}}",
		`{kind: BackendTLSPolicy, metadata: {name: shop}, spec: {targetRefs: [{group: "", kind: Service, name: shop}],
		 validation: {hostname: shop.internal, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}},
		 status: {ancestors: [{ancestorRef: {name: edge}, ` + accepted + `}]}}`,
		fmt.Sprintf("{kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: %q}}", pair.Certificate),
	}
}
