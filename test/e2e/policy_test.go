//go:build e2e

package e2e

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-jose/go-jose/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/wait"
)

// test/envoy tests what each policy section does to requests. This file tests what needs a Kubernetes cluster.

func policyManifest(name, spec string) string {
	return fmt.Sprintf("{apiVersion: gatehouse.dev/v1alpha1, kind: TrafficPolicy, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func (ns *namespace) applyPolicy(name, route, sections string) {
	ns.t.Helper()
	ns.apply(policyManifest(name, "targetRefs: [{kind: HTTPRoute, name: "+route+"}], "+sections))
}

func (ns *namespace) awaitPolicy(policy, name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	ns.t.Helper()
	return awaitCondition(ns.t, name, status, reason, func() (int64, []metav1.Condition) {
		p := must(gatehouse.GatehouseV1alpha1().TrafficPolicies(ns.name).Get(ctx, policy, metav1.GetOptions{}))(ns.t)
		if len(p.Status.Ancestors) != 1 {
			return p.Generation, nil
		}
		return p.Generation, p.Status.Ancestors[0].Conditions
	})
}

// sendPost takes headers as in "Name: value", and returns the response as in "200 shop", followed by its headers.
func sendPost(ip, path, body string, headers ...string) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+ip+path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := freshClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(text), response.Header)
}

func awaitPost(t testing.TB, want, ip, path string, headers ...string) (got string) {
	t.Helper()
	wait.For(t, func() error {
		got = sendPost(ip, path, "", headers...)
		return wait.That(strings.HasPrefix(got, want), "%s with %.80q returns %.300q, want %s", path, headers, got, want)
	})
	return got
}

func TestPolicies(t *testing.T) {
	withGatewayAPI(t, defaultOperator)

	parallel(t, "admission names the field", func(_ *testing.T, ns *namespace) {
		for sections, field := range map[string]string{
			`rateLimits: [{requests: 0, per: Second}]`:                             "spec.rateLimits[0].requests",
			`rateLimits: [{requests: 99999999999, per: Second}]`:                   "spec.rateLimits[0].requests",
			`rateLimits: [{requests: 1, per: Second, by: Header}]`:                 "header is needed",
			`addressRules: {allow: [10.0.0.0/33]}`:                                 "spec.addressRules.allow[0]",
			`jwt: {issuer: a, jwks: {}}`:                                           "give either inline or url",
			`jwt: {issuer: a, jwks: {url: "http://a.test/keys"}}`:                  "url must be https",
			`apiKey: {secretRef: {name: a}, clientHeader: Host}`:                   "spec.apiKey.clientHeader",
			`retry: {backoff: 2s, maxBackoff: 1s}`:                                 "maxBackoff may not be less",
			`retry: {backoff: soon}`:                                               "spec.retry.backoff",
			`healthCheck: {timeout: 1m}`:                                           "spec.healthCheck.timeout",
			`loadBalancer: {type: RoundRobin, header: X-User}`:                     "need type ConsistentHash",
			`clientAddress: {trustedHops: 1}`:                                      "need targetRefs of kind Gateway",
			`externalAuth: {protocol: SOAP, backendRef: {name: a}}`:                "spec.externalAuth.backendRef.port",
			`oidc: {issuer: "http://a.test", clientID: a, secretRef: {name: a}}`:   "issuer must be https",
			`externalAuth: {backendRef: {name: a, port: 1}, allowStatuses: [401]}`: "spec.externalAuth.allowStatuses[0]",
			`basicAuth: {secretRef: {name: a}, realm: 'a"b'}`:                      "spec.basicAuth.realm",
			`exemptPaths: [/a]`:                                                    "exemptPaths needs targetRefs of kind Gateway",
			`compression: {encodings: [lzw]}`:                                      "spec.compression.encodings[0]",
		} {
			ns.expectRefusal(policyManifest("bad", "targetRefs: [{kind: HTTPRoute, name: a}], "+sections), applyStdin, field)
		}
		ns.expectRefusal(policyManifest("bad", "targetRefs: [{kind: TCPRoute, name: a}], basicAuth: {secretRef: {name: a}}"), applyStdin,
			"take only addressRules")
		ns.applyPolicy("typo", "no-such-route", `maxRequestBytes: 1`)
		ns.awaitPolicy("typo", "Accepted", "False", "TargetNotFound")
	})

	parallel(t, "the guide's examples", func(t *testing.T, ns *namespace) {
		gateway := ns.applyEdgeGateway(httpListener)
		for _, page := range []string{"policies.md", "authentication.md", "rate-limits.md"} {
			ns.applyExamples(page)
		}
		ns.instance("shared").delete()
		ns.startBackends("shop")
		ip := gateway.address()

		t.Log("a policy that cannot be applied closes only its own rule, and says why")
		for policy, reason := range map[string]string{"feed": "SecretNotFound", "admin": "SecretNotFound", "files": "BackendNotFound"} {
			ns.awaitPolicy(policy, "ResolvedRefs", "False", reason)
			contains(t, ns.awaitPolicy(policy, "Accepted", "False", "Invalid").Message, "does not exist", "closed")
			awaitPost(t, "500", ip, "/"+policy)
		}
		ns.awaitRoute("api", "gatehouse.dev/Closed", "True", "PolicyInvalid")

		ns.kubectl("create", "secret", "generic", "feed-keys", "--from-literal=partner=first-key")
		ns.kubectl("create", "secret", "generic", "admins", "--from-literal=.htpasswd="+apr1User)
		ns.kubectl("create", "secret", "generic", "dashboard-client", "--from-literal=client-secret=unused")
		ns.kubectl("create", "service", "clusterip", "oauth2-proxy", "--tcp=80")
		ns.kubectl("create", "service", "clusterip", "collector", "--tcp=4317")
		ns.startBackends("authoriser")
		for _, policy := range []string{"search", "orders", "feed", "admin", "files", "edge", "balancers", "tenants", "public", "telemetry", "dashboard", "wiki"} {
			ns.awaitPolicy(policy, "Accepted", "True", "")
		}
		signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}, nil))(t)
		token := must(must(signer.Sign([]byte(`{"iss": "https://login.example.com", "aud": "shop", "scope": "orders", "sub": "ann"}`)))(t).CompactSerialize())(t)
		contains(t, ns.awaitPolicy("dashboard", "gatehouse.dev/ProviderAvailable", "False", "Unavailable").Message, "fetching the discovery document")
		awaitGet(t, ip, "http://a.test/dashboard", "503 Sign-in is not available. The status of the TrafficPolicy gives the cause.\n")
		awaitPost(t, "200 shop", ip, "/files")
		awaitPost(t, "403 authoriser", ip, "/files?status=403")
		contains(t, awaitPost(t, "200", ip, "/orders", "Authorization: Bearer "+token), "X-User: ann")
		contains(t, awaitPost(t, "200", ip, "/feed", "X-API-Key: first-key"), "X-Client: partner")
		const ann = "Authorization: Basic YW5uOnBhc3N3b3Jk"
		contains(t, awaitPost(t, "200", ip, "/admin", ann, "Accept-Encoding: zstd"), "Content-Encoding:[zstd]")
		for _, path := range []string{"/orders", "/feed", "/admin"} {
			awaitPost(t, "401", ip, path)
		}
		awaitPost(t, "403", ip, "/admin", ann, "X-Forwarded-For: 198.51.100.1")
		contains(t, awaitPost(t, "429", ip, "/search"), "Retry-After")
		wait.For(t, func() error {
			got := sendPost(ip, "/admin", strings.Repeat("x", 1<<20+1), ann)
			return wait.That(strings.HasPrefix(got, "413"), "a large body gives %.100q", got)
		})

		t.Log("a Secret changes, and the authorization service goes down")
		ns.kubectl("patch", "secret/feed-keys", "-p", `{"stringData":{"partner":"second-key"}}`)
		awaitPost(t, "200", ip, "/feed", "X-API-Key: second-key")
		awaitPost(t, "401", ip, "/feed", "X-API-Key: first-key")
		ns.kubectl("scale", "deployment/authoriser", "--replicas=0")
		ns.awaitPolicy("files", "ResolvedRefs", "False", "NoReadyEndpoint")
		awaitPost(t, "503", ip, "/files")
		awaitPost(t, "200", ip, "/admin", ann)

		ns.applyPolicy("earlier", "api", `retry: {}`)
		ns.applyPolicy("later", "api", `retry: {}`)
		contains(t, ns.awaitPolicy("later", "Accepted", "False", "Conflicted").Message, "/earlier")
		if public := ns.kubectl("get", "trafficpolicies,gateways,httproutes,gwi,events", "-o", "json") + strings.Join(operatorLog.snapshot(), ""); strings.Contains(public, "second-key") {
			t.Error("a key is in a log, an event or a status")
		}
	})

	parallel(t, "one of three pods fails, and no client sees it", func(t *testing.T, ns *namespace) {
		gateway := ns.applyEdgeGateway(httpListener)
		ns.applyRoute("shop", `{backendRefs: [{name: shop, port: 80}]}`)
		ns.startBackends("shop")
		ns.kubectl("scale", "deployment/shop", "--replicas=2")
		// One more pod behind the same Service, which is ready and answers every POST with 503.
		ns.apply(strings.NewReplacer("{name: shop}\nspec:\n  selector: {match", "{name: failing}\nspec:\n  selector: {match", "{app: shop}}",
			"{app: shop, failing: always}}",
			"{name: NAME, value: shop}", `{name: POST_STATUS, value: "503"}`).Replace(string(must(os.ReadFile(root + "/hack/local/shop.yaml"))(t))))
		ip := gateway.address()
		awaitPost(t, "503", ip, "/")
		ns.kubectl("rollout", "status", "deployment/shop")

		ns.applyPolicy("resilient", "shop", `retry: {}, outlierDetection: {}`)
		ns.awaitPolicy("resilient", "Accepted", "True", "")
		pod := gateway.instance.readyPods()[0]
		stats := func() string {
			_, text, _ := fetch("http://" + pod.Status.PodIP + ":19001/stats/prometheus")
			return text
		}
		wait.For(t, func() error {
			return wait.That(!strings.Contains(stats(), `/shop_80"`), "the route has not moved to its own cluster")
		})
		stop := gateway.instance.startTraffic(quickSenders()...)
		wait.For(t, func() error {
			ejected := regexp.MustCompile(`outlier_detection_ejections_active\{.*\} 1\n`).MatchString(stats())
			return wait.That(ejected, "no endpoint is ejected")
		})
		for range 100 {
			check(t, post(freshClient, 0)(ip))
		}
		stop()
	})
}

func TestARouteIsNeverServedWithoutItsPolicy(t *testing.T) {
	withGatewayAPI(t, defaultOperator)
	ns := newNamespace(t)
	gateway := ns.applyEdgeGateway(httpListener)
	ns.startBackends("shop")
	ns.kubectl("create", "secret", "generic", "keys", "--from-literal=client=key")
	ip := gateway.address()
	gwi := gateway.instance
	var paths []string
	addProtectedRoute := func(name string) {
		ns.applyPolicy(name, name, `apiKey: {secretRef: {name: keys}}`)
		ns.applyRoute(name, `{matches: [{path: {value: /`+name+`}}], backendRefs: [{name: shop, port: 80}]}`)
		paths = append(paths, "/"+name)
	}
	served := func() {
		t.Helper()
		for _, path := range paths {
			awaitPost(t, "200", ip, path, "X-API-Key: key")
		}
	}
	var watchers []sender
	for _, path := range []string{"/live", "/start", "/failover"} {
		watchers = append(watchers, sender{name: path, send: func(string) error {
			got := sendPost(ip, path, "")
			return wait.That(!strings.HasPrefix(got, "200"), "it is served with no key")
		}})
	}
	stop := gwi.startTraffic(slices.Repeat(watchers, 4)...)

	addProtectedRoute("live")
	served()
	gwi.await("Saved", "True", "")
	wait.For(t, func() error {
		saved := must(xds.Load(gwi.secret().Data["config"]))(t)
		return wait.That(saved.Version() == gwi.get().Status.ConfigVersion && len(saved.Resources()[clusterType]) > 0, "the route is not saved")
	})

	stopOperator(t)
	addProtectedRoute("start")
	awaitPost(t, "401", gwi.replacePod().Status.PodIP, "/live")
	startOperator(t)
	served()

	leader, _ := leaderAndStandby(t)
	signal(t, leader, "gatehouse", syscall.SIGTERM)
	addProtectedRoute("failover")
	served()
	stop()
}

const clusterType = "type.googleapis.com/envoy.config.cluster.v3.Cluster"
