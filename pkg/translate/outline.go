package translate

import (
	"cmp"
	"slices"

	"gatehouse.dev/gatehouse/pkg/model"
)

// An Outline says where the parts of a model come from, which the model itself does not know.
type Outline struct {
	// Listeners are those that hold their port and host name.
	Listeners []OutlinedListener
	// Unattached are the HTTP and gRPC routes that name the Gateway or a ListenerSet, and that no listener takes.
	Unattached []OutlinedRoute
}

// An OutlinedListener is one of a Gateway or of a ListenerSet.
type OutlinedListener struct {
	Parent     Ref
	Name, Host string
	Port       uint32
	// Problem is why it serves nothing, or empty.
	Problem  string
	Policies []AppliedSection
	// Routes are oldest first.
	Routes []OutlinedRoute
}

// An OutlinedRoute is a route on one listener.
type OutlinedRoute struct {
	Ref   Ref
	Hosts []string
	// Problem is why some or all of it fails, or empty.
	Problem string
	Matches []OutlinedMatch
	// Policies are those of a TLS or TCP route, which has no matches.
	Policies []AppliedSection
}

// An OutlinedMatch is one match of one rule. Its Route equals that in the model.
type OutlinedMatch struct {
	model.Route
	Policies []AppliedSection
	rank     [6]int
}

// An AppliedSection is one of a TrafficPolicy that is in force.
type AppliedSection struct {
	Policy  Ref
	Section string
}

// What each place of a rank counts, for HTTP and for gRPC.
var rankNames = map[bool][6]string{
	false: {"", "a more exact kind of path match", "a longer path", "a method", "more header matches", "more query matches"},
	true:  {"a GRPCRoute's precedence", "a longer service name", "a longer method name", "more header matches"},
}

// Advantage names what has the match tried before the other, and is empty where their ranks are equal.
func (m OutlinedMatch) Advantage(other OutlinedMatch) string {
	for i := range m.rank {
		if m.rank[i] != other.rank[i] {
			return rankNames[m.Rule.GRPC][i]
		}
	}
	return ""
}

// Outline is for showing a result to people.
func (r *Result) Outline() (outline Outline) {
	attached := map[*route]bool{}
	for _, p := range append([]*parent{r.gateway}, r.sets...) {
		for _, l := range p.listeners {
			if l.ownsHost {
				outline.Listeners = append(outline.Listeners, l.outline())
				for _, a := range l.routes {
					attached[a.route] = true
				}
			}
		}
	}
	for _, route := range r.routes {
		if !attached[route] && len(route.entries) > 0 {
			o := OutlinedRoute{Ref: route.ref, Hosts: route.hosts, Problem: "Its listener is not valid"}
			if c := r.Verdicts[route.ref].Parents[0].Conditions[0]; c.Reason != c.Type {
				o.Problem = c.Message
			}
			for _, e := range route.entries {
				o.Matches = append(o.Matches, OutlinedMatch{Route: e.Route})
			}
			outline.Unattached = append(outline.Unattached, o)
		}
	}
	return outline
}

func (l *listener) outline() OutlinedListener {
	none := &problem{}
	o := OutlinedListener{
		Parent: l.parent.ref, Name: string(l.Name), Host: l.host, Port: uint32(l.Port),
		Problem: cmp.Or(l.unusable, l.closed, none).message, Policies: applied(l.policies, effectivePolicies{}, false),
	}
	for _, a := range l.routes {
		route := OutlinedRoute{Ref: a.ref, Hosts: a.names, Problem: cmp.Or(a.closed, a.partlyInvalid(), a.unresolved, none).message}
		if !l.isHTTP() {
			route.Policies = applied(l.policies, a.policies, false)
		}
		for i, e := range a.served {
			route.Matches = append(route.Matches, OutlinedMatch{e.Route, applied(l.policies, *e.policies, a.entries[i].Rule.Retry != nil), e.rank})
		}
		o.Routes = append(o.Routes, route)
	}
	return o
}

// applied has the listener's guards and then the route's, as a request meets them.
func applied(wide, narrow effectivePolicies, ownRetry bool) (all []AppliedSection) {
	add := func(s section, c *policyAttachment) {
		if c != nil && (s != retry || !ownRetry) {
			all = append(all, AppliedSection{c.ref, sectionNames[s]})
		}
	}
	for s := range guardSections {
		add(s, wide[s])
	}
	for s := range sections {
		if s < guardSections {
			add(s, narrow[s])
		} else {
			add(s, cmp.Or(narrow[s], wide[s]))
		}
	}
	return slices.Compact(all)
}
