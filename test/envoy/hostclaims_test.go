//go:build envoy

package envoy_test

import (
	"fmt"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/objects"
)

// The rival's routes redirect, which tells their responses from those of the owner's backend.
const rivalRoutes = `{kind: Gateway, metadata: {name: gw, namespace: infra}, spec: {listeners: [{name: http, port: $PORT, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}}
---
kind: HTTPRoute
metadata: {name: admin}
spec:
  parentRefs: [{name: gw, namespace: infra}]
  hostnames: [admin.test]
  rules: [{matches: [{path: {value: /app}}], backendRefs: [$BACKEND]}]
---
{kind: TrafficPolicy, metadata: {name: admin}, spec: {targetRefs: [{kind: HTTPRoute, name: admin}], addressRules: {allow: [192.0.2.1]}}}
---
kind: HTTPRoute
metadata: {name: named, namespace: rival}
spec:
  parentRefs: [{name: gw, namespace: infra}]
  hostnames: [admin.test, rival.test]
  rules: [{matches: [{path: {value: /app/login}}, {path: {type: RegularExpression, value: .*x}}], filters: [$REDIRECT]}]
---
{kind: HTTPRoute, metadata: {name: hostless, namespace: rival}, spec: {parentRefs: [{name: gw, namespace: infra}], rules: [{filters: [$REDIRECT]}]}}
---
{kind: TrafficPolicy, metadata: {name: p, namespace: infra}, spec: {targetRefs: [{kind: Gateway, name: gw}], exclusiveHostnames: $EXCLUSIVE}}`

func TestExclusiveHostnames(t *testing.T) {
	cluster := func(r *rig, exclusive bool) *objects.Cluster {
		replacer := strings.NewReplacer("$EXCLUSIVE", fmt.Sprint(exclusive), "$REDIRECT", "{type: RequestRedirect, requestRedirect: {hostname: rival.test}}")
		return r.cluster(echoHeaders, replacer.Replace(rivalRoutes))
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster { return cluster(r, false) })
	for _, path := range []string{"/app/login", "/app/x", "/other"} {
		r.want(302, path, "Host: admin.test")
	}

	r.publish(snapshotOf(cluster(r, true)))
	r.want(403, "/app/login", "Host: admin.test")
	r.want(403, "/app/x", "Host: admin.test")
	r.want(404, "/other", "Host: admin.test")
	r.want(302, "/app/login", "Host: rival.test")
	r.want(302, "/other", "Host: unclaimed.test")
}
