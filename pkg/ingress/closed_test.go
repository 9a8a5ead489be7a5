package ingress_test

import (
	"slices"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/test/ingresses"
)

// failures returns the findings of an Ingress that make its requests fail.
func failures(result *ingress.Result, name string) (found []nginx.Finding) {
	i := slices.IndexFunc(result.Reports, func(report *ingress.Report) bool { return report.Ingress.Name == name })
	for _, finding := range result.Reports[i].Findings {
		if ingress.FailsRequests(finding) {
			found = append(found, finding)
		}
	}
	return found
}

func isClosedBy(result *ingress.Result, name, cause string) bool {
	found := failures(result, name)
	return len(found) == 1 && found[0].Verdict == nginx.Closed && strings.Contains(found[0].Message, "Ingress "+cause+" ")
}

func TestAnIngressThatARefusalClosesNamesTheRefusedOne(t *testing.T) {
	for name, c := range map[string]struct {
		neighbour, host, path, annotations string
		closed                             bool
	}{
		"the same host":                {"open", "a.test", "/", ingresses.Password, true},
		"a wildcard":                   {"open", "*.test", "/", ingresses.Password, true},
		"no host":                      {"open", "", "/", ingresses.Password, true},
		"a default backend":            {"open", "", "", ingresses.Password, true},
		"a guest of a closed host":     {"other/open", "a.test", "/guest", denyingSnippet, true},
		"a guest of an open host":      {"other/open", "a.test", "/guest", ingresses.Password, false},
		"another host":                 {"open", "b.test", "/", ingresses.Password, false},
		"a solver, which still serves": {"open", "a.test", "/.well-known/acme-challenge/a", denyingSnippet, false},
	} {
		cluster := withFixtures("")
		addRefused(cluster, c.annotations, refusedPaths["too many paths"])
		spec := &ingresses.Add(cluster, c.neighbour, c.host, "", c.path+" web").Spec
		if c.path == "" {
			spec.DefaultBackend = &spec.Rules[0].HTTP.Paths[0].Backend
			spec.Rules = nil
		}
		result := translateTightly(cluster, permissive)
		if found := failures(result, "open"); c.closed && !isClosedBy(result, "open", "ns/refused") || !c.closed && len(found) > 0 {
			t.Errorf("%s has the findings %v", name, found)
		}
	}
}

func TestTheGuestOfAClosedHostNamesItsCause(t *testing.T) {
	for _, annotations := range []string{"server-snippet: 'broken {'", "auth-tls-secret: ns/none"} {
		c := withFixtures("")
		ingresses.Add(c, "owner", "a.test", annotations, "/ web")
		ingresses.Add(c, "other/guest", "a.test", "", "/a web", "/b web")
		result := ingresses.Translate(c, permissive)
		if !isClosedBy(result, "guest", "ns/owner") || len(failures(result, "owner")) != 1 {
			t.Errorf("with {%s}, the guest has %v, and the owner has %v", annotations, failures(result, "guest"), failures(result, "owner"))
		}
	}
}

func TestACanaryThatARefusalClosesNamesTheRefusedIngress(t *testing.T) {
	for size, path := range map[string]string{"room for a placeholder": "/p0", "too many paths": "/main"} {
		c := withFixtures("")
		ingresses.Add(c, "main", "a.test", "", "/main web")
		ingresses.Add(c, "canary", "a.test", "canary: 'true', canary-weight: '50'", path+" web")
		addRefused(c, ingresses.Password, refusedPaths[size])
		if result := translateTightly(c, permissive); !isClosedBy(result, "canary", "ns/refused") {
			t.Errorf("with %s, the findings are %v", size, failures(result, "canary"))
		}
	}
}
