//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

func awaitSupportedVersion(t *testing.T, status metav1.ConditionStatus, release string) {
	t.Helper()
	wait.For(t, func() error {
		out, _ := tryKubectl("", "get", "gatewayclass/gatehouse", "-o", `jsonpath={range .status.conditions[?(@.type=="SupportedVersion")]}{.status} {.message}{end}`)
		return wait.That(strings.HasPrefix(out, string(status)) && strings.Contains(out, release), "SupportedVersion is %q", out)
	})
}

// expectQuietGateway makes the operator sync the Gateway and its class again, and checks that it writes the status of neither.
func expectQuietGateway(t *testing.T, ns *namespace) {
	t.Helper()
	classWrites := func() int {
		return strings.Count(run(t, "sh", "-c", `grep -F /gatewayclasses/ "$GATEHOUSE_AUDIT_LOG"`), `"subresource":"status"`)
	}
	before := classWrites()
	writes := ns.watchWrites()
	for i := range 3 {
		for _, key := range []string{"Gateway " + ns.name + "/edge", "GatewayClass gatehouse"} {
			syncs := operatorLog.count(`"Synced"`, `key="`+key+`"`)
			object := map[bool]string{true: "gatewayclass/gatehouse", false: "gateway/edge"}[strings.Contains(key, "Class")]
			ns.kubectl("label", "--overwrite", object, fmt.Sprint("test/poke=", ns.name, i))
			wait.For(t, func() error {
				return wait.That(operatorLog.count(`"Synced"`, `key="`+key+`"`) > syncs, "%s was not synced", key)
			})
		}
	}
	expectNoWrites(t, filterWrites(writes(), "gateways", "httproutes", "backendtlspolicies"))
	if after := classWrites(); after != before {
		t.Errorf("the status of the class was written %d times", after-before)
	}
}

func TestOlderGatewayAPI(t *testing.T) {
	defaultOperator.deploy(t)
	install := func(args ...string) {
		run(t, root+"/hack/gateway-api.sh", args...)
		_, _ = tryKubectl("", "api-resources") // this refreshes the versions that kubectl has cached
	}
	install("remove")
	t.Cleanup(func() { install("remove") })
	install("experimental", "v1.2.1")
	awaitSupportedVersion(t, "True", "v1.2.1")

	ns, backends := newNamespace(t), newNamespace(t)
	ns.applyTLSSecret("cert", certs.New("cert", certs.Options{}))
	gateway := ns.applyEdgeGateway(httpListener, `{name: tcp, port: 81, protocol: TCP}`,
		`{name: mutual, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}], frontendValidation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}`)
	backends.startBackends("shop")
	backends.apply(`{apiVersion: v1, kind: Service, metadata: {name: secure}, spec: {selector: {app: shop}, ports: [{port: 80, targetPort: 8080}]}}`)
	apply := func(ns *namespace, version, kind, spec string) {
		ns.apply(fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/%s, kind: %s, metadata: {name: old}, spec: %s}", version, kind, spec))
	}
	to := func(service string) string {
		return fmt.Sprintf("backendRefs: [{name: %s, namespace: %s, port: 80}]", service, backends.name)
	}
	applyGrant := func() {
		apply(backends, "v1beta1", "ReferenceGrant", fmt.Sprintf(`{to: [{group: "", kind: Service}], from: [
			{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: %[1]s}, {group: gateway.networking.k8s.io, kind: TCPRoute, namespace: %[1]s}]}`, ns.name))
	}
	applyGrant()
	apply(backends, "v1alpha3", "BackendTLSPolicy",
		`{targetRefs: [{group: "", kind: Service, name: secure}], validation: {hostname: shop.test, wellKnownCACertificates: System}}`)
	apply(ns, "v1alpha2", "TCPRoute", "{parentRefs: [{name: edge, sectionName: tcp}], rules: [{"+to("shop")+"}]}")
	ns.applyRoute("shop", "{"+to("shop")+"}, {matches: [{path: {value: /secure}}], "+to("secure")+"}")
	ip := gateway.address()

	expectServed := func() {
		t.Helper()
		ns.awaitRoute("shop", "ResolvedRefs", "True", "")
		awaitGet(t, ip, "http://a.test/", "200 shop")
		awaitGet(t, ip, "http://a.test:81/", "200 shop")
		// The backend speaks only cleartext, so it can answer only if the policy is ignored.
		check(t, checkGet(ip, "http://a.test/secure", "503"))
		backends.instance("").awaitField("backendtlspolicy/old", "{.status.ancestors[0].conditions[0].reason}", "Accepted")
		gateway.instance.awaitReady()
		gateway.await("Programmed", "True", "")
		gateway.instance.awaitField("gateway/edge", "{.status.listeners[:2].attachedRoutes}", "1 1")
		expectQuietGateway(t, ns)
		contains(t, ns.runPlugin("explain", "edge", "http://a.test/"), "Forwarded")
	}
	expectServed()
	contains(t, gateway.awaitListener("mutual", "Programmed", "False", "Invalid").Message, "tls.frontendValidation")
	if got := servedCertificate(clientFor(ip, false), "a.test"); got != "none" {
		t.Errorf("a client without a certificate reaches the listener, which serves %s", got)
	}

	// The CRDs are upgraded under the running operator, and then those that the standard channel has are replaced by its own.
	ns.applyEdgeGateway(httpListener, `{name: tcp, port: 81, protocol: TCP}`).await("Programmed", "True", "")
	stop := gateway.instance.startTraffic(postSender(ip, "/", "200 shop"), postSender(ip, "/secure", "503"))
	install("experimental", "v1.4.1")
	install("standard", "v1.4.1")
	awaitSupportedVersion(t, "True", "v1.4.1")
	expectServed()
	stop()
	backends.kubectl("delete", "referencegrant/old")
	awaitGet(t, ip, "http://a.test/", "500")
	applyGrant()
	awaitGet(t, ip, "http://a.test/", "200 shop")

	kubectl(t, "annotate", "--overwrite", "crd/grpcroutes.gateway.networking.k8s.io", "gateway.networking.k8s.io/bundle-version=v1.1.0")
	awaitSupportedVersion(t, "False", "v1.1.0")
}
