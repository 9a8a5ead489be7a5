package ingress_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
)

const (
	page       = `server-snippet: 'location /page { return 200 "secret"; }'`
	deniedPage = `server-snippet: 'location /page { deny all; }'`
	allowList  = "whitelist-source-range: 192.0.2.0/24"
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
		"another tenant's addresses":  {older: allowList},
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
		restriction := restrict(t, build("/"), build("/app"), envoy.RestrictOptions{})
		if closed := restriction.Resources != nil; closed != c.closed {
			t.Errorf("with %s, closed is %t", name, closed)
		}
	}
}

func TestAHeldRouteThatIsGoneOrDeniedServesNothing(t *testing.T) {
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
		"a location that now denies all": {app(page, "/app web"), app(deniedPage, "/app web"), "/location-0"},
	} {
		t.Run(name, func(t *testing.T) {
			old := buildIngresses(t, c.old)
			gone := "Ingress/ns/app" + c.gone
			if !servingRules(t, old).Has(gone) {
				t.Fatalf("%s is not among the old rules %v", gone, servingRules(t, old))
			}
			serving := servingRules(t, restrict(t, old, buildIngresses(t, c.desired), envoy.RestrictOptions{}).Resources)
			if serving.Has(gone) || !serving.Has("Ingress/ns/app/0") {
				t.Errorf("these rules still serve: %v", sets.List(serving))
			}
		})
	}
}

func TestRestrictingAnIngressAgainChangesNothing(t *testing.T) {
	const guardedPage = `server-snippet: 'if ($arg_a) { return 403; } location /page { return 200 "secret"; }'`
	states := map[string]envoy.Resources{}
	for _, annotations := range []string{
		"", ingresses.Password, allowList, page, guardedPage, deniedPage, "rewrite-target: /x", "configuration-snippet: 'deny all;'",
	} {
		for _, paths := range [][]string{{"/ web"}, {"/app web"}, {"/app web", "/ admin"}, {"/app web", "/ missing"}} {
			states[fmt.Sprintf("{%s} %q", annotations, paths)] = buildIngresses(t, app(annotations, paths...))
		}
	}
	for oldName, old := range states {
		for desiredName, desired := range states {
			once := restrict(t, old, desired, envoy.RestrictOptions{})
			if once.Resources == nil {
				continue
			}
			if oldName == desiredName {
				t.Errorf("%s is restricted although it has not changed", oldName)
			}
			twice := restrict(t, once.Resources, desired, envoy.RestrictOptions{})
			if twice.Resources != nil || !slices.Equal(twice.ClosedRules, once.ClosedRules) {
				t.Errorf("from %s to %s, the second restriction changes the first (%t), and closes %v instead of %v",
					oldName, desiredName, twice.Resources != nil, twice.ClosedRules, once.ClosedRules)
			}
		}
	}
}

func TestAnEditOfAnIngressThatDeniesNothingWaits(t *testing.T) {
	twoHosts := func(firstPath string) func(*objects.Cluster) {
		return func(c *objects.Cluster) {
			object := ingresses.Add(c, "app", "a.test", "", firstPath+" web")
			second := object.Spec.Rules[0].DeepCopy()
			second.Host = "b.test"
			second.HTTP.Paths[0].Path = "/"
			object.Spec.Rules = append(object.Spec.Rules, *second)
		}
	}
	for name, c := range map[string]struct{ old, desired func(*objects.Cluster) }{
		"a new rewrite":              {app("", "/app web"), app("rewrite-target: /x", "/app web")},
		"a path on one of its hosts": {twoHosts("/"), twoHosts("/app")},
	} {
		restriction := restrict(t, buildIngresses(t, c.old), buildIngresses(t, c.desired), envoy.RestrictOptions{})
		if restriction.Resources != nil || len(restriction.ClosedRules) > 0 {
			t.Errorf("with %s, the configuration changes (%t), and %v are closed", name, restriction.Resources != nil, restriction.ClosedRules)
		}
	}
}

func TestANewAddressListClosesARootThatSeemsMissing(t *testing.T) {
	old := buildIngresses(t, app("", "/app web", "/ admin"))
	desired := buildIngresses(t, app(allowList, "/app web"))
	restricted := restrict(t, old, desired, envoy.RestrictOptions{Incomplete: true, KeepMissing: true}).Resources
	if serving := servingRules(t, restricted); restricted == nil || len(serving) > 0 {
		t.Errorf("the configuration changes (%t), and %v still serve", restricted != nil, sets.List(serving))
	}
}

func app(annotations string, paths ...string) func(*objects.Cluster) {
	return func(c *objects.Cluster) { ingresses.Add(c, "app", "a.test", annotations, paths...) }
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

func restrict(t *testing.T, old, desired envoy.Resources, options envoy.RestrictOptions) envoy.Restriction {
	t.Helper()
	restriction, err := envoy.Restrict(old, desired, options)
	if err != nil {
		t.Fatal(err)
	}
	return restriction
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
