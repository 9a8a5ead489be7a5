package ingress_test

import (
	"slices"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
)

const (
	denyingSnippet = "server-snippet: 'allow 192.0.2.0/24; deny all;'"
	headerSnippet  = "server-snippet: 'add_header X-A b;'"
)

// refusedPaths has the paths for each way in which translateTightly refuses the Ingress of addRefused.
var refusedPaths = map[string][]string{
	"room for a placeholder":    numberedPaths("p", 200, "web"),
	"no room for a placeholder": numberedPaths(strings.Repeat("a", 200), 1900, "missing"),
	"too many paths":            slices.Repeat([]string{"/p missing"}, 2001),
}

func addRefused(c *objects.Cluster, annotations string, paths []string) {
	ingresses.Add(c, "refused", "a.test", annotations+", upstream-vhost: "+strings.Repeat("a", 16000), paths...)
}

func translateTightly(c *objects.Cluster, options ingress.Options) *ingress.Result {
	environment := ingresses.Environment(c)
	environment.Limits.Proxy = 40 << 20
	return ingress.Translate(ingress.Parse(ingresses.Input(c, options), nil), environment, nil)
}

func TestARefusedIngressClosesAHostOnlyIfItWouldProtectIt(t *testing.T) {
	const clients = "auth-tls-secret: ns/ca"
	waived := ingress.Options{WaivedAnnotations: []string{"server-snippet", "auth-tls-secret"}}
	for name, c := range map[string]struct {
		older, olderAnnotations, annotations string
		options                              *ingress.Options
		closed                               bool
	}{
		"an address list":              {annotations: denyingSnippet, closed: true},
		"a redirect to a sign-in page": {annotations: `server-snippet: 'if ($cookie_id = "") { return 302 /login; }'`, closed: true},
		"a removed request header":     {annotations: "server-snippet: 'more_clear_input_headers X-User;'", closed: true},
		"a client check":               {annotations: clients, closed: true},
		"a missing CA":                 {annotations: "auth-tls-secret: ns/none", closed: true},
		"a snippet that closes anyway": {annotations: denyingSnippet, options: &ingress.Options{}, closed: true},
		"the owner's second Ingress":   {older: "older", annotations: denyingSnippet, closed: true},
		"a password":                   {annotations: ingresses.Password},
		"a response header":            {annotations: ingresses.Password + ", " + headerSnippet},
		"a client check that is off":   {annotations: clients + ", auth-tls-verify-client: 'off'"},
		"a waived snippet":             {annotations: denyingSnippet, options: &waived},
		"a waived missing CA":          {annotations: "auth-tls-secret: ns/none", options: &waived},
		"a canary":                     {annotations: denyingSnippet + ", canary: 'true'"},
		"a snippet that loses":         {older: "older", olderAnnotations: headerSnippet, annotations: denyingSnippet},
		"a client check that loses":    {older: "older", olderAnnotations: clients, annotations: clients},
		"a snippet on another's host":  {older: "third/older", annotations: denyingSnippet},
		"a bad snippet on another's":   {older: "third/older", annotations: denyingSnippet, options: &ingress.Options{}},
		"a client check on another's":  {older: "third/older", annotations: clients},
	} {
		if c.options == nil {
			c.options = &permissive
		}
		for size, paths := range refusedPaths {
			t.Run(name+" with "+size, func(t *testing.T) {
				cluster := withFixtures("")
				if c.older != "" {
					ingresses.Add(cluster, c.older, "a.test", c.olderAnnotations, "/older web")
				}
				addRefused(cluster, c.annotations, paths)
				ingresses.Add(cluster, "other/guest", "a.test", "", "/guest web")
				result := translateTightly(cluster, *c.options)
				if closed := ruleNamed(result, "Ingress/other/guest/0").Closed; closed != c.closed {
					t.Errorf("closed is %t", closed)
				}
			})
		}
	}
}

func TestARefusedIngressKeepsItsHostForItsNamespace(t *testing.T) {
	for size, paths := range refusedPaths {
		c := withFixtures("")
		addRefused(c, "ssl-redirect: 'false'", paths)
		ingresses.Add(c, "other/guest", "a.test", "", "/guest web")
		ingresses.Add(c, "other/usurper", "a.test", "server-snippet: 'return 403;'", "/usurper web")
		ingresses.Add(c, "second", "a.test", denyingSnippet, "/second web")
		result := translateTightly(c, permissive)
		for _, name := range []string{"Ingress/other/guest/0", "Ingress/ns/second/0"} {
			if rule := ruleNamed(result, name); rule.Guards == nil || len(rule.Nginx.ServerSteps) > 0 {
				t.Errorf("with %s, %s does not have the owner's snippet", size, name)
			}
		}
	}
}

func TestARefusalGivesNoEffectToAnIgnoredSnippet(t *testing.T) {
	for size, paths := range refusedPaths {
		c := withFixtures("")
		addRefused(c, headerSnippet, paths)
		ingresses.Add(c, "second", "a.test", denyingSnippet, "/second web")
		ingresses.Add(c, "other/guest", "a.test", "", "/guest web")
		if rule := ruleNamed(translateTightly(c, permissive), "Ingress/other/guest/0"); !rule.Forwards() || rule.Guards != nil {
			t.Errorf("with %s, the guest's rule is %+v", size, rule)
		}
	}
}
