package ingress_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/ingresses"
)

func TestTheOtherNamesOfARefusedIngressDoNotFallToAnOpenOne(t *testing.T) {
	const alias = "server-alias: admin.b.test"
	omitted := slices.Repeat([]string{"/admin missing"}, 2001)
	withPlaceholder := numberedPaths("p", 500, "web")
	for name, c := range map[string]struct {
		openHost, openAnnotations, host, annotations string
		paths                                        []string
		closed                                       bool
	}{
		"its alias falls to a wildcard":       {"*.b.test", "", "a.test", alias, omitted, true},
		"its host becomes an alias":           {"a.test", alias, "admin.b.test", "ssl-redirect: 'false'", omitted, true},
		"its host falls to a wildcard alias":  {"a.test", "server-alias: '*.test'", "admin.b.test", "ssl-redirect: 'false'", omitted, true},
		"a placeholder has an alias":          {"", "", "a.test", alias, withPlaceholder, true},
		"the alias has rules of its own":      {"admin.b.test", "", "a.test", alias, omitted, false},
		"the placeholder also has that alias": {"a.test", alias, "a.test", alias, withPlaceholder, false},
		"its host only redirects":             {"www.a.test", "from-to-www-redirect: 'true'", "a.test", "ssl-redirect: 'false'", omitted, false},
	} {
		cluster := withFixtures("")
		ingresses.Add(cluster, "open", c.openHost, c.openAnnotations, "/ web")
		ingresses.Add(cluster, "admin", c.host, ingresses.Password+", "+c.annotations+", upstream-vhost: "+strings.Repeat("a", 16000), c.paths...)
		result, served := translateWithin(cluster, 100<<20)
		if closed := ruleNamed(result, "Ingress/ns/open/0").Closed; closed != c.closed || slices.Contains(served, "admin") {
			t.Errorf("if %s, %v are served and closed is %t", name, served, closed)
		}
	}
}

func TestARefusedDefaultBackendDoesNotFallToAnOpenOne(t *testing.T) {
	c := withFixtures("")
	costly := ingresses.Password + ", upstream-vhost: " + strings.Repeat("a", 16000)
	// The placeholders of these use up the reserve. Those that are omitted close the wildcard, and not the default backend.
	ingresses.Add(c, "wildcard", "*.test", "", "/ web")
	for i := range 20 {
		ingresses.Add(c, fmt.Sprint("older", i), fmt.Sprintf("h%d.test", i), costly, "/p web")
	}
	for _, added := range []struct{ name, annotations string }{{"admin", costly}, {"fallback", ""}} {
		spec := &ingresses.Add(c, added.name, "", added.annotations, "/ web").Spec
		spec.DefaultBackend = &spec.Rules[0].HTTP.Paths[0].Backend
		spec.Rules = nil
	}
	omitted := false
	for limit := int64(22 << 20); limit < 22<<20+128<<10; limit += 4 << 10 {
		result, _ := translateWithin(c, limit)
		rule := ruleNamed(result, "Ingress/ns/fallback/default")
		omitted = omitted || rule != nil
		if rule != nil && !rule.Closed {
			t.Errorf("with %d bytes, the open default backend takes the requests", limit)
		}
	}
	if !omitted {
		t.Error("the placeholder fits within every limit")
	}
}

func TestNamespacesTakeTurnsForPlaceholders(t *testing.T) {
	c := withFixtures("")
	// No such Ingress fits, but its placeholder is small.
	addTooLarge := func(name, host, annotations string) {
		ingresses.Add(c, name, host, annotations+", upstream-vhost: "+strings.Repeat("a", 16000), numberedPaths("p", 7, "web")...)
	}
	const protected = "whitelist-source-range: 10.0.0.0/8"
	ingresses.Add(c, "other/open", "b.test", "", "/ web")
	for i := range 10 {
		addTooLarge(fmt.Sprint("large", i), fmt.Sprintf("h%d.test", i), protected)
	}
	for i := range 10 {
		addTooLarge(fmt.Sprint("other/public", i), fmt.Sprintf("public%d.test", i), "ssl-redirect: 'false'")
	}
	addTooLarge("other/secret", "b.test", protected)
	result, served := translateWithin(c, 22<<20)
	if !slices.Equal(served, []string{"open"}) {
		t.Fatalf("%v are served", served)
	}
	if ruleNamed(result, "Ingress/ns/large0/0") == nil || ruleNamed(result, "Ingress/ns/large9/0") != nil {
		t.Error("only the older Ingresses of the large tenant should have placeholders")
	}
	if ruleNamed(result, "Ingress/other/secret/0") == nil || ruleNamed(result, "Ingress/other/open/0").Closed {
		t.Error("the small tenant should have a placeholder, and keep its open path")
	}
}

func TestARefusedCanaryClosesNothing(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "main", "a.test", ingresses.Password, "/ web")
	ingresses.Add(c, "canary", "a.test", ingresses.Password+", canary: 'true'", slices.Repeat([]string{"/ missing"}, 2001)...)
	if result, served := translateWithin(c, 100<<20); !slices.Equal(served, []string{"main"}) || ruleNamed(result, "Ingress/ns/main/0").Closed {
		t.Errorf("%v are served, and the findings are %q", served, attention(result))
	}
}

func TestAnOmittedHostThatGets404ClosesNothing(t *testing.T) {
	c := withFixtures("")
	ingresses.Add(c, "wildcard", "*.a.test", "", "/ web")
	ingresses.Add(c, "any", "", "", "/ web")
	ingresses.Add(c, "huge", "admin.deeper.a.test", ingresses.Password, slices.Repeat([]string{"/admin missing"}, 2001)...)
	result := ingresses.Translate(c, permissive)
	for _, name := range []string{"Ingress/ns/wildcard/0", "Ingress/ns/any/0"} {
		if ruleNamed(result, name).Closed {
			t.Errorf("%s is closed", name)
		}
	}
}

func TestAnEarlyRefusalCountsTheWholeNamespace(t *testing.T) {
	c := withFixtures("")
	for i := range 6 {
		ingresses.Add(c, fmt.Sprint("large", i), fmt.Sprintf("h%d.test", i), "", numberedPaths("p", 1900, "missing")...)
	}
	result, _ := translateWithin(c, 64<<20)
	const want = "of its namespace it needs at least 90 MiB, which is more than the 38 MiB that their limit of 64 MiB allows. "
	if got := attention(result); !strings.Contains(got, want) {
		t.Errorf("the findings are %q", got)
	}
}
