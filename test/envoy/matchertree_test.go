//go:build envoy

package envoy_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/agent"
	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/objects"
)

// explain tries the routes in order, so it shows whether the tree has changed their precedence.
func TestALargeHostKeepsItsPrecedence(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	path := func(pieces int) (text string) {
		for range pieces {
			text += []string{"/a", "/b", "/ab", "/c", "/A", "/d"}[random.IntN(6)]
		}
		return text
	}
	route := func(name, match string) string {
		return fmt.Sprintf(`{kind: HTTPRoute, metadata: {name: %[1]s}, spec: {parentRefs: [{name: gw}], rules: [{matches: [%[2]s], backendRefs: [$BACKEND],
			filters: [{type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: X-Rule, value: HTTPRoute/ns/%[1]s/0}]}}]}]}}`, name, match)
	}
	routes := []string{route("posts", "{method: POST}"), route("wide", "{path: {value: /a}}"), route("guarded", "{path: {value: /a/guarded}}")}
	for i := range 600 {
		kind := []string{"Exact", "PathPrefix"}[random.IntN(2)]
		condition := []string{"", "", "method: POST", "queryParams: [{name: q, value: '1'}]"}[random.IntN(4)]
		routes = append(routes, route(fmt.Sprint("r", i), fmt.Sprintf("{path: {type: %s, value: %s}, %s}", kind, path(3+random.IntN(2)), condition)))
	}
	documents := plainGateway + strings.Join(routes, "\n---\n") + policy("key", "{kind: HTTPRoute, name: guarded}", "apiKey: {secretRef: {name: keys}, header: k}")
	r, c := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }, documents)
		c.Add(secret("keys", "ann", "the-secret-key"))
		return c
	})
	var dump strings.Builder
	must(0, agent.PrintConfig(t.Context(), r.socketDir, &dump))
	if !strings.Contains(dump.String(), "envoy.config.route.v3.RouteList") || strings.Contains(dump.String(), "the-secret-key") {
		t.Fatal("Envoy's configuration has no matcher tree, or shows the API key")
	}

	result := c.Translate(time.Now())
	outline := result.Outline()
	outcomes := map[string]bool{}
	for range 1500 {
		target := path(random.IntN(6)) + []string{"", "", "/", "b", "?q=1", "/../b", "//a", "?"}[random.IntN(8)]
		request := explain.Request{
			Method: []string{"GET", "POST"}[random.IntN(2)],
			Header: http.Header{},
			URL:    must(url.Parse(fmt.Sprintf("http://a.test:%d/%s", r.port, strings.TrimPrefix(target, "/")))),
		}
		said := explainOutcome(must(explain.Explain(model.Instance{Ports: result.Ports}, outline, request)), request)
		if done := r.envoyOutcome(request); done != said {
			t.Fatalf("%s %s: Envoy gives %s, and explain says %s", request.Method, request.URL, done, said)
		}
		outcomes[said] = true
	}
	if len(outcomes) < 100 || !outcomes["404 "] {
		t.Errorf("the requests had only these outcomes: %v", outcomes)
	}

	r.want(http.StatusAccepted, "/a/guarded", "k: the-secret-key")
	r.want(http.StatusUnauthorized, "/a/guarded")
	for _, spelling := range []string{"/a/%67uarded", "/a/guarded;x", "/a/x/..;/guarded", "//a/guarded"} {
		if got := r.send(spelling, nil); got.status == http.StatusAccepted {
			t.Errorf("%s got around the policy", spelling)
		}
	}
}
