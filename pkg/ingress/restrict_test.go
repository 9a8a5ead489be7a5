package ingress_test

import (
	"strings"
	"testing"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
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
		"another tenant's addresses":  {older: "whitelist-source-range: 192.0.2.0/24"},
		"another tenant's denial":     {older: "configuration-snippet: 'deny all;'", closed: true},
	} {
		build := func(path string) envoy.Resources {
			return buildIngresses(t, func(cluster *objects.Cluster) {
				if c.older != "" {
					ingresses.Add(cluster, "other/older", "a.test", c.older, "/older web")
				}
				ingresses.Add(cluster, "app", "a.test", c.annotations, path+" web")
			})
		}
		restriction, err := envoy.Restrict(build("/"), build("/app"), envoy.RestrictOptions{})
		if closed := restriction.Resources != nil; err != nil || closed != c.closed {
			t.Errorf("with %s, closed is %t (%v)", name, closed, err)
		}
	}
}

func TestAHeldRouteThatIsGoneOrDeniedServesNothing(t *testing.T) {
	const page = `server-snippet: 'location /page { return 200 "secret"; }'`
	app := func(annotations string, paths ...string) func(*objects.Cluster) {
		return func(c *objects.Cluster) { ingresses.Add(c, "app", "a.test", annotations, paths...) }
	}
	withDefaultBackend := func(c *objects.Cluster) {
		object := ingresses.Add(c, "app", "a.test", "", "/app web")
		object.Spec.DefaultBackend = &object.Spec.Rules[0].HTTP.Paths[0].Backend
	}
	for name, c := range map[string]struct {
		old, desired func(*objects.Cluster)
		// gone is the end of the name of the rule that must no longer serve.
		gone string
	}{
		"a deleted root":                 {app("", "/app web", "/ admin"), app("", "/app web"), "/1"},
		"a deleted root with a password": {app(ingresses.Password, "/app web", "/ admin"), app(ingresses.Password, "/app web"), "/1"},
		"a deleted root with a rewrite":  {app("rewrite-target: /x", "/app web", "/ admin"), app("rewrite-target: /x", "/app web"), "/1"},
		"a removed default backend":      {withDefaultBackend, app("", "/app web"), "/default"},
		"a location that now denies all": {app(page, "/app web"), app("server-snippet: 'location /page { deny all; }'", "/app web"), "/location-0"},
	} {
		t.Run(name, func(t *testing.T) {
			old := buildIngresses(t, c.old)
			gone := "Ingress/ns/app" + c.gone
			if !servingRules(t, old).Has(gone) {
				t.Fatalf("%s is not among the old rules %v", gone, servingRules(t, old))
			}
			serving := servingRules(t, restricted(t, old, buildIngresses(t, c.desired)))
			if serving.Has(gone) || !serving.Has("Ingress/ns/app/0") {
				t.Errorf("these rules still serve: %v", sets.List(serving))
			}
		})
	}
}

func buildIngresses(t *testing.T, add func(*objects.Cluster)) envoy.Resources {
	t.Helper()
	cluster := ingresses.WithSettings("")
	add(cluster)
	ports := ingresses.Translate(cluster, permissive).Ports
	resources, err := new(envoy.Cache).Build(model.Instance{Families: model.Families{IPv4: true}, Ports: ports})
	if err != nil {
		t.Fatal(err)
	}
	return resources
}

func restricted(t *testing.T, old, desired envoy.Resources) envoy.Resources {
	t.Helper()
	restriction, err := envoy.Restrict(old, desired, envoy.RestrictOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if restriction.Resources == nil {
		return old
	}
	return restriction.Resources
}

// servingRules returns the names of the routes that forward, or whose script returns the secret page.
func servingRules(t *testing.T, resources envoy.Resources) sets.Set[string] {
	t.Helper()
	names := sets.New[string]()
	for _, encoded := range resources["type.googleapis.com/envoy.config.route.v3.RouteConfiguration"] {
		table := &routev3.RouteConfiguration{}
		if err := encoded.UnmarshalTo(table); err != nil {
			t.Fatal(err)
		}
		for _, host := range table.GetVirtualHosts() {
			for _, route := range host.GetRoutes() {
				if route.GetRoute() != nil || strings.Contains(route.GetMetadata().String(), "secret") {
					names.Insert(route.GetName())
				}
			}
		}
	}
	return names
}
