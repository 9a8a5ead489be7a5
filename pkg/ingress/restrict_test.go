package ingress_test

import (
	"testing"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/ingresses"
)

// A host without the path / gets a root that responds with 404, and that has the limits and checks of its oldest Ingress.
func TestOnlyARootThatDeniesAllClosesAnEditedPath(t *testing.T) {
	for name, c := range map[string]struct {
		older, annotations string
		closed             bool
	}{
		"its own rate limit":          {annotations: "limit-rps: '5'"},
		"its own password":            {annotations: ingresses.Password},
		"another tenant's rate limit": {older: "limit-rps: '5'"},
		"another tenant's denial":     {older: "configuration-snippet: 'deny all;'", closed: true},
	} {
		build := func(path string) envoy.Resources {
			cluster := ingresses.WithSettings("")
			if c.older != "" {
				ingresses.Add(cluster, "other/older", "a.test", c.older, "/older web")
			}
			ingresses.Add(cluster, "app", "a.test", c.annotations, path+" web")
			ports := ingresses.Translate(cluster, permissive).Ports
			resources, err := new(envoy.Cache).Build(model.Instance{Families: model.Families{IPv4: true}, Ports: ports})
			if err != nil {
				t.Fatal(err)
			}
			return resources
		}
		restriction, err := envoy.Restrict(build("/"), build("/app"), envoy.RestrictOptions{})
		if closed := restriction.Resources != nil; err != nil || closed != c.closed {
			t.Errorf("with %s, closed is %t (%v)", name, closed, err)
		}
	}
}
