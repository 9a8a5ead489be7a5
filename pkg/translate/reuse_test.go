package translate_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

// Each object of each golden input is removed and added again, with and without the GRPCRoutes, whose Services no reused route may share.
func TestPreviousResultDoesNotChangeTheOutcome(t *testing.T) {
	now := time.Now()
	reused := 0
	check := func(t *testing.T, all []metav1.Object) {
		var previous, previousCopy *translate.Result
		for i := 1; i < len(all); i++ {
			for _, present := range [][]metav1.Object{slices.Delete(slices.Clone(all), i, i+1), all} {
				input := (&objects.Cluster{Objects: present}).Load()
				got := translate.Translate(input, previous, now)
				want := translate.Translate(input, nil, now)
				checkSameResult(t, got, want)
				if previous != nil {
					checkSameResult(t, previous, previousCopy)
					before := rulesOf(previous)
					for name, rule := range rulesOf(got) {
						if before[name] == rule {
							reused++
						}
					}
				}
				previous = got
				previousCopy = want
			}
		}
	}
	forEachGoldenInput(t, func(t *testing.T, path string, cluster *objects.Cluster) {
		if strings.Contains(path, "hostnames-") {
			return // Which namespace claimed a host name first does depend on the previous result.
		}
		check(t, cluster.Objects)
		check(t, slices.DeleteFunc(cluster.Objects, func(o metav1.Object) bool { return translate.RefTo(o).Kind == translate.KindGRPCRoute }))
	})
	t.Run("a Service that a GRPCRoute shares", func(t *testing.T) {
		before := reused
		check(t, objects.Parse(httpGateway+`
---
{kind: Service, metadata: {name: shared}, spec: {clusterIP: 10.0.0.1, ports: [{port: 80}]}}
---
{kind: Service, metadata: {name: own}, spec: {clusterIP: 10.0.0.2, ports: [{port: 80}]}}
---
{kind: HTTPRoute, metadata: {name: a}, spec: {parentRefs: [{name: gw}], hostnames: [a.test], rules: [{backendRefs: [{name: shared, port: 80}]}]}}
---
{kind: HTTPRoute, metadata: {name: b}, spec: {parentRefs: [{name: gw}], hostnames: [b.test], rules: [{backendRefs: [{name: own, port: 80}]}]}}
---
{kind: GRPCRoute, metadata: {name: c}, spec: {parentRefs: [{name: gw}], hostnames: [c.test], rules: [{backendRefs: [{name: shared, port: 80}]}]}}`).Objects)
		if reused == before {
			t.Error("the GRPCRoute has turned off the reuse of the route that shares nothing with it")
		}
	})
	if reused < 100 {
		t.Errorf("only %d rules were reused", reused)
	}
}

// replace swaps the first object of type T that has the name for a changed copy, as an informer does.
func replace[T interface {
	metav1.Object
	DeepCopy() T
}](cluster *objects.Cluster, name string, change func(T)) {
	i := slices.IndexFunc(cluster.Objects, func(o metav1.Object) bool {
		_, ok := o.(T)
		return ok && o.GetName() == name
	})
	changed := cluster.Objects[i].(T).DeepCopy()
	change(changed)
	cluster.Objects[i] = changed
}

func TestWhenARouteIsReused(t *testing.T) {
	const grant = `kind: ReferenceGrant
metadata: {name: grant, namespace: other}
spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ns}], to: [{kind: Service}]}`
	const tlsPolicy = `kind: BackendTLSPolicy
metadata: {name: tls, namespace: other}
spec: {targetRefs: [{kind: Service, name: c}], validation: {hostname: c.test, wellKnownCACertificates: System}}`
	type change = func(*objects.Cluster)
	add := func(document string) change {
		return func(c *objects.Cluster) { c.Add(objects.Parse(document).Objects[0]) }
	}
	changeRoute := func(edit func(*gatewayv1.HTTPRoute)) change {
		return func(c *objects.Cluster) { replace(c, "web", edit) }
	}
	changeService := func(name string) change {
		return func(c *objects.Cluster) { replace(c, name, func(s *corev1.Service) { s.Spec.ClusterIP = "10.9.9.9" }) }
	}
	revokeGrant := func(c *objects.Cluster) {
		replace(c, "grant", func(g *gatewayv1.ReferenceGrant) { g.Spec.From = nil })
	}

	for _, tc := range []struct {
		name       string
		withoutUID bool
		change     change
		wantReused bool
	}{
		{name: "another route is added", change: add(httpRoute("new", "{name: a, port: 80}")), wantReused: true},
		{name: "another Service changes", change: changeService("a"), wantReused: true},
		{name: "only its status changes", change: changeRoute(func(*gatewayv1.HTTPRoute) {}), wantReused: true},
		{name: "its generation changes", change: changeRoute(func(r *gatewayv1.HTTPRoute) { r.Generation++ })},
		{name: "it is recreated", change: changeRoute(func(r *gatewayv1.HTTPRoute) { r.UID = "second" })},
		{name: "it has no UID and is replaced", withoutUID: true, change: changeRoute(func(*gatewayv1.HTTPRoute) {})},
		{name: "its Service changes", change: changeService("c")},
		{name: "its grant is revoked", change: revokeGrant},
		{name: "a BackendTLSPolicy is added", change: add(tlsPolicy)},
		{name: "a TrafficPolicy is added", change: add(policy("p", "{kind: HTTPRoute, name: web}", "maxRequestBytes: 1"))},
	} {
		t.Run(tc.name, func(t *testing.T) {
			now := time.Now()
			cluster := newCluster(httpGateway, httpRoute("web", "{name: c, namespace: other, port: 80}"), grant)
			cluster.Objects[1].SetGeneration(1)
			if !tc.withoutUID {
				cluster.Objects[1].SetUID("first")
			}
			before := cluster.Translate(now)
			tc.change(cluster)
			after := translate.Translate(cluster.Load(), before, now)

			checkSameResult(t, after, cluster.Translate(now))
			const rule = "HTTPRoute/ns/web/0"
			if reused := rulesOf(after)[rule] == rulesOf(before)[rule]; reused != tc.wantReused {
				t.Errorf("reused is %t, want %t", reused, tc.wantReused)
			}
		})
	}
}

func TestTranslateDoesNotChangeItsInput(t *testing.T) {
	forEachGoldenInput(t, func(t *testing.T, _ string, cluster *objects.Cluster) {
		copied := &objects.Cluster{}
		for _, object := range cluster.Objects {
			copied.Objects = append(copied.Objects, object.(k8sruntime.Object).DeepCopyObject().(metav1.Object))
		}
		input := translate.Load(cluster.Gateway(), nil, translate.NewInventory(cluster.Objects))
		want := translate.Load(copied.Gateway(), nil, translate.NewInventory(copied.Objects))
		// DeepEqual cannot compare functions.
		input.ServedKeyPair = nil
		want.ServedKeyPair = nil

		translate.Translate(input, translate.Translate(input, nil, time.Now()), time.Now())
		if !reflect.DeepEqual(input, want) {
			t.Error("the input has changed")
		}
	})
}

func TestResultDoesNotKeepEarlierOnesAlive(t *testing.T) {
	cluster := newCluster(httpsGateway, httpRoute("plain", "{name: a, port: 80}"), httpRoute("limited", "{name: b, port: 80}"),
		policy("p", "{kind: HTTPRoute, name: limited}", "maxRequestBytes: 1, externalAuth: {backendRef: {name: a, port: 80}}"))
	input := cluster.Load()
	result := translate.Translate(input, nil, time.Now())
	oldInput := weak.Make(input)
	oldResult := weak.Make(result)
	oldRule := weak.Make(rulesOf(result)["HTTPRoute/ns/limited/0"])
	oldSecret := weak.Make(translate.OfType[*corev1.Secret](cluster.Objects)[0])

	replace(cluster, "cert", func(*corev1.Secret) {})
	result = translate.Translate(cluster.Load(), result, time.Now())
	runtime.GC()
	if oldInput.Value() != nil || oldResult.Value() != nil || oldRule.Value() != nil || oldSecret.Value() != nil {
		t.Errorf("still alive: input %p, result %p, rule %p, Secret %p", oldInput.Value(), oldResult.Value(), oldRule.Value(), oldSecret.Value())
	}
	runtime.KeepAlive(result)
}

func TestPreviousResultSuppliesLastGoodKeyPair(t *testing.T) {
	good := certs.New("good", certs.Options{})
	cluster := objects.Parse(httpsGateway)
	cluster.Add(good.Secret("ns", "cert"))
	result := cluster.Translate(time.Now())

	replace(cluster, "cert", func(s *corev1.Secret) { s.Data[corev1.TLSCertKey] = []byte("damaged") })
	// The second round shows that the pair is passed on again.
	for range 2 {
		result = translate.Translate(cluster.Load(), result, time.Now())
		tls := result.Ports[0].Servers[0].TLS
		if tls == nil || tls.KeyPairs[0].Chain != string(good.Certificate) || !strings.Contains(describe(result), "last good key pair") {
			t.Fatalf("the last good key pair is not served:\n%s", describe(result))
		}
	}
}

func TestChangedCredentialsAndPoliciesTakeEffectAtOnce(t *testing.T) {
	const onWeb = "{kind: HTTPRoute, name: web}"
	secret := func(name, key, value string) string {
		return fmt.Sprintf("{kind: Secret, metadata: {name: %s}, data: {%s: %s}}", name, key, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	const hash = ":{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="
	const grant = `{kind: ReferenceGrant, metadata: {name: g, namespace: other},
  spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: ns}], to: [{kind: Service, name: %s}]}}`
	var versions [][]metav1.Object
	for _, documents := range [][]string{
		{secret("keys", "ann", strings.Repeat("a", 32)), secret("keys", "ann", strings.Repeat("b", 32)), secret("keys", "ann", "")},
		{secret("users", "auth", "ann"+hash), secret("users", "auth", "bob"+hash), secret("users", "auth", "damaged")},
		{secret("client", "client-secret", "one"), secret("client", "client-secret", "two")},
		{fmt.Sprintf(grant, "c"), fmt.Sprintf(grant, "d")},
		{
			policy("p", onWeb, "apiKey: {secretRef: {name: keys}, header: x-key}"),
			policy("p", onWeb, "basicAuth: {secretRef: {name: users}}"),
			policy("p", onWeb, "oidc: {issuer: 'https://a.test', clientID: a, secretRef: {name: client}}"),
			policy("p", onWeb, "rewrite: {pattern: /a, replacement: /b}"),
			policy("p", onWeb, "rewrite: {pattern: /a, replacement: /c}"),
			gatewayPolicy("p", "apiKey: {secretRef: {name: keys}, header: x-key}"),
		},
	} {
		versions = append(versions, objects.Parse(strings.Join(documents, "\n---\n")).Objects)
	}
	base := newCluster(httpsGateway, `{kind: HTTPRoute, metadata: {name: web}, spec: {parentRefs: [{name: gw}], rules: [
  {matches: [{path: {type: RegularExpression, value: '('}}, {path: {value: /invalid}}]},
  {matches: [{path: {value: /a}}, {path: {value: /b}}], backendRefs: [{name: c, namespace: other, port: 80}]}]}}`)

	now := time.Now()
	random := rand.New(rand.NewPCG(1, 2))
	var previous, previousCopy *translate.Result
	for step := 0; step < 200 && !t.Failed(); step++ {
		cluster := &objects.Cluster{Objects: slices.Clone(base.Objects)}
		for _, ofObject := range versions {
			if i := random.IntN(len(ofObject) + 1); i < len(ofObject) {
				cluster.Objects = append(cluster.Objects, ofObject[i])
			}
		}
		got := translate.Translate(cluster.Load(), previous, now)
		want := cluster.Translate(now)
		checkSameResult(t, got, want)
		if got.Memory != want.Memory {
			t.Errorf("the estimate is %v, want %v", got.Memory, want.Memory)
		}
		if previous != nil {
			checkSameResult(t, previous, previousCopy)
		}
		previous = got
		previousCopy = want
	}
}

func TestAResultDoesNotKeepReplacedAPIKeysAlive(t *testing.T) {
	translateWith := func(key string, previous *translate.Result) *translate.Result {
		cluster := newCluster(httpsGateway,
			"{kind: HTTPRoute, metadata: {name: web}, spec: {parentRefs: [{name: gw}], rules: [{}]}}",
			policy("p", "{kind: HTTPRoute, name: web}", "apiKey: {secretRef: {name: keys}, header: x-key}"))
		cluster.Add(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "keys"}, Data: map[string][]byte{"ann": []byte(strings.Repeat(key, 32))}})
		return translate.Translate(cluster.Load(), previous, time.Now())
	}
	result := translateWith("a", nil)
	replaced := weak.Make(&rulesOf(result)["HTTPRoute/ns/web/0"].Guards.APIKey.Clients[0])
	result = translateWith("b", result)
	runtime.GC()
	if replaced.Value() != nil {
		t.Error("the replaced keys are still alive")
	}
	runtime.KeepAlive(result)
}
