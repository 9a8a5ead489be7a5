package plugin

import (
	"net/http"
	"strings"
	"testing"
)

const sharedGateway = "{name: edge, namespace: infra}"

// tenantServer has a Gateway in another namespace, and lets the user read only the namespace "team".
func tenantServer(t *testing.T, objects ...string) *apiServer {
	s := newAPIServer(t, append(objects, shopEndpoints,
		"{kind: Service, metadata: {name: shop}, spec: {clusterIP: 192.0.2.9, ports: [{port: 80, protocol: TCP}]}}",
		routeObject("HTTPRoute", "shop", sharedGateway,
			"hostnames: [shop.example.com], rules: [{matches: [{path: {type: PathPrefix, value: /basket}}], backendRefs: [{name: shop, port: 80}]}]", accepted),
	)...)
	s.failures = map[string]int{"get gateways": http.StatusForbidden, "list-all httproutes": http.StatusForbidden}
	return s
}

func TestStatusOfARoute(t *testing.T) {
	s := tenantServer(t,
		routeObject("HTTPRoute", "down", sharedGateway, "", `conditions: [{type: Accepted, status: 'True'},
			{type: gatehouse.dev/BackendUnavailable, status: 'True', reason: NoReadyEndpoint, message: No pod},
			{type: gatehouse.dev/RuleUnreachable, status: 'True', reason: Shadowed, message: Rule 0 gets no request}]`),
		`{kind: HTTPRoute, metadata: {name: typo}, spec: {parentRefs: [{name: egde}]}}`,
		`{kind: TrafficPolicy, metadata: {name: limit}, spec: {targetRefs: [{kind: HTTPRoute, name: shop}], maxRequestBytes: 5},
		 status: {ancestors: [{ancestorRef: {kind: Gateway, namespace: infra, name: edge}, `+accepted+`}]}}`)
	s.run("status", "httproute/shop").wantOutput(`shop is accepted, and its status reports no problem
✓ HTTPRoute team/shop  shop.example.com
├─ ✓ Gateway infra/edge
└─ ✓ TrafficPolicy limit  maxRequestBytes
`)
	s.run("status", "httproutes.gateway.networking.k8s.io/down").wantOutput(`down: 2 items need attention
✗ HTTPRoute team/down
└─ ✗ Gateway infra/edge  NoReadyEndpoint: No pod
   └─ ✗ Warning Shadowed  Rule 0 gets no request
`)
	s.run("status", "HTTPRoute/typo").wantOutputContains("Gateway team/egde, which you may not read. It may not exist")
	s.run("status", "grpcroute/none").wantError(`has no GRPCRoute named "none"`)
	clear(s.failures)
	s.run("status", "httproute/typo", "--watch").wantError("Gateway team/egde does not exist")
}

func TestExplainSaysWhatATenantCannotSee(t *testing.T) {
	s := tenantServer(t, routeObject("TCPRoute", "db", sharedGateway, "", accepted), `{kind: HTTPRoute, metadata: {name: typo}, spec: {parentRefs: [{name: egde}]}}`)
	const cannotTell = "Cannot tell what answers the request, because you may not read Gateway infra/edge or its instance. "
	s.run("explain", "httproute/shop", "https://shop.example.com:8443/basket/1").
		wantOutputContains(cannotTell + "Of the rules that you can read, HTTPRoute/team/shop/0 takes it, for team/shop:80\n")
	missed := s.run("explain", "httproute/shop", "https://shop.example.com/other")
	missed.wantOutputContains(cannotTell+"No rule that you can read takes it", "The rule requires a path under /basket")
	if strings.Contains(missed.stdout, "404") {
		t.Errorf("the answer claims too much:\n%s", missed.stdout)
	}
	s.run("explain", "tcproute/db", "db.example.com:5432").wantOutputContains(cannotTell + "The route is accepted")
	s.run("explain", "httproute/typo", "shop.example.com").wantOutputContains("The route gets no request", "It may not exist")

	s.put(strings.Replace(shopEndpoints, "addresses: [10.0.0.1]", "addresses: [10.0.0.1], conditions: {ready: false}", 1))
	s.run("explain", "httproute/shop", "shop.example.com/basket").wantOutputContains("Warnings     Service team/shop has no ready endpoint")
}

func TestExplainGivesNoAnswerFromAPartOfTheRoutes(t *testing.T) {
	s := newAPIServer(t, gatewayObjects()...)
	s.failures = map[string]int{"list-all httproutes": http.StatusForbidden}
	s.run("explain", "httproute/shop", "https://shop.example.com/").wantOutputContains("Forwarded to team/shop:80\n")

	s.put(instanceObject("", "gateway: edge, gatewayNamespaces: [other], "+ready))
	s.run("explain", "edge", "https://shop.example.com/").wantOutputContains("Cannot tell what answers the request", "HTTPRoute/team/shop/rest takes it")
}

func TestExplainLeadsWithARouteWhoseParentIsMistyped(t *testing.T) {
	s := newAPIServer(t, append(gatewayObjects(), `{kind: HTTPRoute, metadata: {name: typo}, spec: {parentRefs: [{name: egde}], hostnames: ["*.example.com"]}}`)...)
	s.run("explain", "edge", "https://shop.example.com/").
		wantOutputContains("Near misses  HTTPRoute/team/typo: The route has the host name. Gateway team/egde does not exist")
}

func TestCheckWarnsOfBackendsThatWillHaveNoEndpoint(t *testing.T) {
	deployment := func(replicas, label, port string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: ` + replicas + `,
			template: {metadata: {labels: {app: ` + label + `}}, spec: {containers: [{ports: [{name: ` + port + `, containerPort: 80}]}]}}}}`
	}
	for workload, want := range map[string]string{
		deployment("1", "web", "http"): "",
		deployment("1", "wbe", "http"): "The selector app=web of Service default/web matches no pod in the files",
		deployment("1", "web", "www"):  `has the targetPort "http", and no pod`,
		deployment("0", "web", "http"): "which has 0 replicas",
		`{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {app: web}}, spec: {containers: [{}]}}`: "TargetPortNotFound",
		`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: s, labels: {kubernetes.io/service-name: web}},
			addressType: FQDN, endpoints: [{addresses: [example.com]}]}`: "UnsupportedAddressType",
	} {
		inDirectory(t, "f.yaml", strings.Join([]string{
			workload,
			`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}`,
			apiObject("Gateway", "gw", "{gatewayClassName: gatehouse, listeners: [{name: http, port: 80, protocol: HTTP}]}"),
			apiObject("HTTPRoute", "r", "{parentRefs: [{name: gw}], rules: [{backendRefs: [{name: web, port: 80}]}]}"),
		}, "\n---\n"))
		out, _, err := run("check", "-f", "f.yaml")
		_, _, strictErr := run("check", "--strict", "-f", "f.yaml")
		if err != nil || !strings.Contains(out, want) || strings.Contains(out, "warning") != (want != "") || (strictErr != nil) != (want != "") {
			t.Errorf("%s gives %v, and %v with --strict:\n%s", workload, err, strictErr, out)
		}
	}
}

func TestCheckOnlyWarnsOfANameBesideItsWildcard(t *testing.T) {
	const tls = "port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}"
	inDirectory(t, "f.yaml", apiObject("Gateway", "gw",
		"{gatewayClassName: gatehouse, listeners: [{name: a, hostname: a.test, "+tls+"}, {name: any, hostname: '*.test', "+tls+"}]}"))
	out, _, err := run("check", "--assume-secrets", "-f", "f.yaml")
	if err != nil || strings.Count(out, "\n") != 2 || strings.Count(out, "OverlappingHostnames") != 2 {
		t.Errorf("got %v:\n%s", err, out)
	}
}

func TestCheckRefusesAMistypedGroupButNotAnotherProjects(t *testing.T) {
	for apiVersion, refused := range map[string]bool{
		"gateway.networking.io/v1": true, "gateway.k8s.io/v1": true, "gateway.networking.x-k8s.io/v1": true, "networking.gateway.k8s.io/v1": true,
		"gateway.networking.kubernetes.io/v1": true, "gateway.netwroking.io/v1": true, "gateway/v1": true,
		"networking.istio.io/v1": false, "gateway.solo.io/v1": false, "policy.linkerd.io/v1beta3": false,
	} {
		inDirectory(t, "f.yaml", "{apiVersion: "+apiVersion+", kind: Gateway, metadata: {name: gw}}")
		if out, _, err := run("check", "-f", "f.yaml"); (err != nil) != refused {
			t.Errorf("%s gives %v:\n%s", apiVersion, err, out)
		}
	}
}

func TestATenantsExplainKeepsListenersAndGatewaysApart(t *testing.T) {
	const rule = "hostnames: [b.example.com], rules: [{backendRefs: [{name: shop, port: 80}]}]"
	s := tenantServer(t,
		routeObject("HTTPRoute", "a-redirect", "{name: edge, namespace: infra, sectionName: http}", rule, accepted),
		routeObject("HTTPRoute", "secure", "{name: edge, namespace: infra, sectionName: https}", rule, accepted))
	s.run("explain", "httproute/secure", "https://b.example.com/").wantOutputContains("HTTPRoute/team/secure/0 takes it", "This assumes")

	s = newAPIServer(t, append(gatewayObjects(), `{kind: HTTPRoute, metadata: {name: both}, spec: {parentRefs: [{name: edge}, `+sharedGateway+`], `+rule+`},
		status: {parents: [{parentRef: `+sharedGateway+`, `+accepted+`}]}}`)...)
	s.run("explain", "httproute/both", "https://b.example.com/").wantOutputContains("Cannot tell", "HTTPRoute/team/both/0 takes it")
}

func TestAWarningDoesNotFailAWatchOfARoute(t *testing.T) {
	s := tenantServer(t, routeObject("HTTPRoute", "r", sharedGateway, "",
		"conditions: [{type: Accepted, status: 'True'}, {type: gatehouse.dev/FieldIgnored, status: 'True', reason: FieldIgnored, message: Ignored}]"))
	if result := s.run("status", "httproute/r", "--watch", "--timeout=10s"); result.err != "" {
		t.Error(result.err)
	}
}
