package ingress

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
)

// addCanary attaches each path of a canary to the same path of an Ingress in its namespace.
// As in ingress-nginx, it also covers the host's other paths to the same backend.
func (t *translator) addCanary(m *member) {
	attached := false
	eachLocation(m, func(host string, l *location) {
		if l == nil {
			return
		}
		var main *location
		if s := t.servers[host]; s != nil {
			main = cmp.Or(s.find(l.path, l.exact), s.find(l.path, !l.exact))
		}
		switch {
		case main == nil || main.backend == nil:
			m.note("canary", nginx.Ignored, "No Ingress has the path %.100s of %s", l.path, host)
		case main.owner.Namespace != m.Namespace:
			m.note("canary", nginx.Unsupported, "The path %.100s of %s belongs to another namespace. Move the canary there", l.path, host)
		case main.canary != nil && main.canary.owner != m:
			m.note("canary", nginx.Ignored, "The path %.100s of %s already has the canary %s", l.path, host, main.canary.owner.Name)
		default:
			attached = true
			main.canary = l
			t.servers[host].extendCanary(main)
		}
	})
	m.report.Served = attached
	for i, finding := range m.report.Findings {
		if finding.Verdict == nginx.Closed {
			m.report.Findings[i] = nginx.Finding{Key: finding.Key, Verdict: nginx.Ignored, Message: "A canary has the settings of the main Ingress"}
		}
	}
}

type serviceOfNamespace struct {
	namespace string
	service   networkingv1.IngressServiceBackend
}

func (l *location) service() serviceOfNamespace {
	key := serviceOfNamespace{namespace: l.owner.Namespace}
	if l.backend != nil && l.backend.Service != nil {
		key.service = *l.backend.Service
	}
	return key
}

// extendCanary gives the canary of a location to the others that have the same backend.
func (s *server) extendCanary(main *location) {
	if s.withoutCanary == nil {
		s.withoutCanary = map[serviceOfNamespace][]*location{}
		for _, l := range s.locations {
			if l.backend != nil {
				s.withoutCanary[l.service()] = append(s.withoutCanary[l.service()], l)
			}
		}
	}
	for _, other := range s.withoutCanary[main.service()] {
		other.canary = cmp.Or(other.canary, main.canary)
	}
	delete(s.withoutCanary, main.service())
}

// withCanary returns the routes of a candidate: those for the requests that choose a side, and then the one for all others.
// A canary has all the settings of the main Ingress.
func (t *translator) withCanary(c candidate) []model.Route {
	main := c.rule
	routes := []model.Route{{Match: c.match, Rule: main}}
	if c.location == nil || c.location.canary == nil || !main.Forwards() {
		return routes
	}
	canary := c.location.canary
	backend, err := t.backendOf(c.owner, canary.backend, c.owner.access.backendTLS)
	if err != nil {
		canary.owner.note(BackendKey, verdictOn(err), "It gets no requests, because %v", err)
	}
	if !t.hasEndpoints(backend) || !t.hasEndpoints(main.Destinations[0].Backend) {
		return routes
	}
	withDestinations := func(name string, destinations ...model.Destination) *model.Rule {
		rule := *main
		rule.Name = name
		rule.Destinations = slices.DeleteFunc(destinations, func(d model.Destination) bool { return d.Weight == 0 })
		return &rule
	}
	toCanary := withDestinations(canary.ruleName(), model.Destination{Backend: backend, Weight: 1})

	settings := canary.owner.Canary
	total := max(settings.TotalWeight, 100)
	weight := min(settings.Weight, total)
	rest := withDestinations(main.Name, model.Destination{Backend: main.Destinations[0].Backend, Weight: total - weight}, model.Destination{Backend: backend, Weight: weight})
	routes = nil
	when := func(header string, value model.Text, rule *model.Rule) {
		match := *c.match
		match.Headers = []model.Field{{Name: strings.ToLower(header), Text: value}}
		routes = append(routes, model.Route{Match: &match, Rule: rule})
	}
	switch {
	case settings.Header == "":
	case settings.Value != "":
		when(settings.Header, model.Text{Value: settings.Value}, toCanary)
	case settings.Pattern != "":
		when(settings.Header, model.Text{Kind: model.Regex, Value: ".*(?:" + settings.Pattern + ").*"}, toCanary)
	default:
		when(settings.Header, model.Text{Value: "always"}, toCanary)
		when(settings.Header, model.Text{Value: "never"}, main)
	}
	if settings.Cookie != "" {
		cookie := func(value string) model.Text {
			return model.Text{Kind: model.Regex, Value: `(?:.*[;,] *)?(?i:` + regexp.QuoteMeta(settings.Cookie) + `)=` + value + `(?:;.*)?`}
		}
		when("cookie", cookie("always"), toCanary)
		when("cookie", cookie("never"), main)
	}
	return append(routes, model.Route{Match: c.match, Rule: rest})
}
