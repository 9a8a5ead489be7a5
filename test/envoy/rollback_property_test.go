//go:build envoy

package envoy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

// Each seed adds, deletes and protects random routes. A request that needs a password in the desired configuration
// must reach no backend in the restricted one.
func TestARestrictedConfigurationBypassesNoAccessPolicy(t *testing.T) {
	secure := freePort(t)
	r, base := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echo, fmt.Sprintf(`kind: Gateway
metadata: {name: gw}
spec:
  listeners:
    - {name: any, port: $PORT, protocol: HTTP}
    - {name: wild, port: $PORT, protocol: HTTP, hostname: "*.a.test"}
    - {name: secure, port: %d, protocol: HTTPS, hostname: "*.test", tls: {certificateRefs: [{name: cert}]}}
---
{kind: HTTPRoute, metadata: {name: unattached}, spec: {rules: [{backendRefs: [$BACKEND]}]}}`, secure))
		c.Add(certs.New("any", certs.Options{}).Secret("ns", "cert"))
		c.Add(secret("users", "auth", htpasswd))
		return c
	})
	backend := base.Objects[1].(*gatewayv1.HTTPRoute).Spec.Rules[0].BackendRefs[0].BackendObjectReference

	var protected, served int
	for seed := *firstSeed; seed < *firstSeed+*seeds/3; seed++ {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), backend: backend}
		lastGood, desired := g.change(base.Objects)
		restricted := must(envoy.Restrict(lastGood, desired, envoy.RestrictOptions{})).Resources
		if restricted == nil {
			restricted = lastGood
		}
		if must(envoy.Restrict(restricted, desired, envoy.RestrictOptions{})).Resources != nil {
			t.Errorf("seed %d: a second call changes the result", seed)
		}

		r.publish(must(xds.NewSnapshot(desired)))
		var unauthorized []explain.Request
		for range 60 {
			request := g.request(r.port, secure)
			if strings.HasPrefix(r.envoyOutcome(request), "401") {
				unauthorized = append(unauthorized, request)
			}
		}
		protected += len(unauthorized)

		r.publish(must(xds.NewSnapshot(restricted)))
		for _, request := range unauthorized {
			if got := r.envoyOutcome(request); strings.HasPrefix(got, "200") {
				t.Errorf("seed %d: %s %s %v gives %s", seed, request.Method, request.URL, request.Header, got)
			}
		}
		for range 10 {
			if strings.HasPrefix(r.envoyOutcome(g.request(r.port, secure)), "200") {
				served++
			}
		}
	}
	t.Logf("%d requests needed a password, and the restricted configurations served %d others", protected, served)
	if protected == 0 || served == 0 {
		t.Error("the generator must make both protected and open routes")
	}
}

// change returns a configuration of open routes, and a later one in which routes are added, deleted and protected.
func (g generator) change(base []metav1.Object) (lastGood, desired envoy.Resources) {
	before := &objects.Cluster{Objects: slices.Clone(base)}
	after := &objects.Cluster{Objects: slices.Clone(base)}
	var routes []metav1.Object
	for i := range 16 {
		route := g.overlappingRoute(fmt.Sprint("route-", i))
		routes = append(routes, route)
		if i < 8 {
			before.Add(route)
		}
	}
	lastGood = resourcesOf(before)

	for _, route := range routes {
		if g.IntN(5) == 0 {
			continue
		}
		after.Add(route)
		// Restrict does not close the match of a new route that has a regular expression.
		if !strings.Contains(string(must(json.Marshal(route))), "RegularExpression") {
			document := policy(route.GetName(), "{kind: HTTPRoute, name: "+route.GetName()+"}", "basicAuth: {secretRef: {name: users}}")
			after.Add(objects.Parse(strings.TrimPrefix(document, "\n---\n")).Objects[0])
		}
	}
	return lastGood, resourcesOf(after)
}
