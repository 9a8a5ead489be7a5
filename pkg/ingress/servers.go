package ingress

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
)

// A server has the paths of one host, from all Ingresses.
type server struct {
	name string
	// members is sorted oldest first.
	members []*member
	// claimants also has the omitted Ingresses, so that a refusal gives the host to nobody else. The namespace of the first owns it.
	claimants []*member
	locations []*location
	byPath    map[locationKey]*location
	// withoutCanary has the locations that no canary covers yet. It is nil until the host has a canary.
	withoutCanary map[serviceOfNamespace][]*location

	// These come from the first member that has them.
	certificate *certificate
	clients     *clientCheck
	ciphers     []string
	snippet     *nginx.Snippet
	// snippetOwner is the oldest Ingress of the host's owner that has a snippet. If it is refused, snippet may be nil.
	snippetOwner *member
	steps        []model.Step
	appRoot      string
	aliases      []string
	// redirectFrom is the name with or without "www." that redirects to this one. It may be empty.
	redirectFrom string
	// closed makes all paths fail. It may be nil.
	closed *closure
	// closedNamespaces have a refused Ingress that restricts access, and whose requests could reach this host's paths.
	closedNamespaces map[string]*closure
}

// A location is one path of a server.
type location struct {
	owner *member
	// id tells the rules of one Ingress apart.
	id    string
	path  string
	exact bool
	// backend is nil for a root that no Ingress has given one.
	backend *networkingv1.IngressBackend
	// canary may be nil.
	canary *location
}

func (l *location) ruleName() string {
	return string(KindIngress) + "/" + l.owner.Namespace + "/" + l.owner.Name + "/" + l.id
}

type locationKey struct {
	path  string
	exact bool
}

func (s *server) find(path string, exact bool) *location {
	return s.byPath[locationKey{path: path, exact: exact}]
}

func (s *server) add(l *location) {
	if s.byPath == nil {
		s.byPath = map[locationKey]*location{}
	}
	s.byPath[locationKey{path: l.path, exact: l.exact}] = l
	s.locations = append(s.locations, l)
}

func (s *server) ownerNamespace() string { return s.claimants[0].Namespace }

// ownedBy reports whether an Ingress may decide for the whole host.
func (s *server) ownedBy(m *member) bool { return s.ownerNamespace() == m.Namespace }

// mainMember pays for the host's settings. It is the owner's oldest member, if the owner has one.
func (s *server) mainMember() *member {
	return s.members[max(slices.IndexFunc(s.members, s.ownedBy), 0)]
}

// collectServers gives each path to the oldest Ingress that has it.
func (t *translator) collectServers() {
	t.servers = map[string]*server{model.AnyHost: {name: model.AnyHost}}
	var canaries []*member
	for _, m := range t.members {
		switch {
		case !m.report.Served && !m.placeholder:
		case m.Canary.Enabled:
			canaries = append(canaries, m)
		default:
			t.addPaths(m)
		}
	}
	for _, m := range t.members {
		if !m.Dropped && !m.Canary.Enabled {
			t.claimHosts(m)
		}
	}
	// Another order would change the findings.
	for _, name := range slices.Sorted(maps.Keys(t.servers)) {
		t.addRoot(t.servers[name])
	}
	for _, m := range canaries {
		if m.report.Served {
			t.addCanary(m)
		}
	}
}

// claimHosts adds no server, because an omitted Ingress must take no memory in the proxies.
func (t *translator) claimHosts(m *member) {
	for _, host := range hostsOf(m) {
		if s := t.servers[host]; s != nil && (len(s.claimants) == 0 || s.claimants[len(s.claimants)-1] != m) {
			s.claimants = append(s.claimants, m)
		}
	}
}

func hostsOf(m *member) (hosts []string) {
	if len(m.Spec.Rules) == 0 {
		return []string{model.AnyHost}
	}
	for _, rule := range m.Spec.Rules {
		hosts = append(hosts, cmp.Or(rule.Host, model.AnyHost))
	}
	return hosts
}

// closeNamespaceOnHosts keeps the requests of a refused Ingress from reaching its backends through a wider path.
// It is called once all aliases are known.
func (t *translator) closeNamespaceOnHosts(m *member) {
	if m.Canary.Enabled {
		return // Its requests go to its main Ingress, whose access rules it would have had.
	}
	var names []string
	if m.omitted {
		names = hostsOf(m)
	}
	// A placeholder has no aliases, because the other Ingresses of its hosts would pay for them.
	for _, alias := range m.Aliases {
		if s := t.servers[alias]; s == nil || s.name != alias && !slices.Contains(s.members, m) {
			names = append(names, alias)
		}
	}
	if len(names) > 0 {
		m.note("spec.rules", nginx.Closed, "It restricts access, so the paths of its namespace's other Ingresses respond with 503 if they could get its requests")
	}
	for _, name := range names {
		if s := t.serverOf(name); s != nil {
			s.closeNamespace(m)
		}
	}
}

// serverOf returns the server whose paths get the requests for a name, or nil if the name only redirects or gets 404.
func (t *translator) serverOf(name string) *server {
	if s := t.servers[name]; s != nil {
		if s.redirectFrom == name {
			return nil
		}
		return s
	}
	for parent := parentOf(name); parent != ""; parent = parentOf(parent) {
		if s := t.servers["*."+parent]; s != nil {
			// Only a wildcard that is an alias serves more than one label.
			if s.name == "*."+parent && parent != parentOf(name) {
				return nil
			}
			return s
		}
	}
	return t.servers[model.AnyHost]
}

// eachLocation calls visit for each path of an Ingress, and with a nil location for each rule.
func eachLocation(m *member, visit func(host string, l *location)) {
	index := 0
	for _, rule := range m.Spec.Rules {
		host := cmp.Or(rule.Host, model.AnyHost)
		visit(host, nil)
		for _, path := range pathsOf(rule) {
			exact := ptr.Deref(path.PathType, "") == networkingv1.PathTypeExact
			visit(host, &location{owner: m, id: strconv.Itoa(index), path: cmp.Or(path.Path, "/"), exact: exact, backend: &path.Backend})
			index++
		}
	}
}

func (t *translator) join(m *member, host string) *server {
	s := t.servers[host]
	if s == nil {
		s = &server{name: host}
		t.servers[host] = s
	}
	if len(s.members) == 0 || s.members[len(s.members)-1] != m {
		s.members = append(s.members, m)
	}
	return s
}

func (t *translator) addPaths(m *member) {
	if len(m.Spec.Rules) == 0 {
		t.join(m, model.AnyHost)
	}
	eachLocation(m, func(host string, l *location) {
		s := t.join(m, host)
		if l == nil {
			return
		}
		if older := s.find(l.path, l.exact); older != nil {
			m.note("spec.rules", nginx.Ignored, "The path %.100s of %s belongs to the older Ingress %s", l.path, host, older.owner.key())
			return
		}
		s.add(l)
	})
}

// addRoot gives the requests that match no path to the oldest Ingress, so that they meet its checks and reach its default backend.
func (t *translator) addRoot(s *server) {
	var owner *member
	for _, m := range s.members {
		// Only an Ingress without rules takes the requests for unknown hosts.
		decides := s.name != model.AnyHost || len(m.Spec.Rules) == 0
		if decides && owner == nil {
			owner = m
		} else if decides && m.Spec.DefaultBackend != nil {
			m.note("spec.defaultBackend", nginx.Ignored, "On %s, the older Ingress %s takes the requests that match no path", s.name, owner.key())
		}
	}
	if owner != nil && s.find("/", false) == nil {
		s.add(&location{owner: owner, id: "default", path: "/", backend: owner.Spec.DefaultBackend})
	}
}

// applyHostAnnotations applies what holds for a whole host. Only the namespace that owns the host may decide that.
func (t *translator) applyHostAnnotations(s *server) {
	for _, m := range s.claimants {
		if s.snippetOwner == nil && m.ServerSnippet != nil && s.ownedBy(m) {
			s.snippetOwner = m
		}
		if m.refused() {
			if t.wouldProtect(s, m) {
				s.close(m, http.StatusServiceUnavailable)
				m.note("spec.rules", nginx.Closed, "It protects all of %s, so the paths of other Ingresses there respond with 503", s.name)
			}
			continue
		}
		if s.certificate == nil && len(m.Spec.TLS) > 0 && s.name != model.AnyHost {
			s.certificate = t.certificateFor(m, s.name)
		}
		if !s.ownedBy(m) {
			t.refuseHostAnnotations(s, m)
			continue
		}
		if m.ClosesHosts {
			s.close(m, http.StatusServiceUnavailable)
		}
		t.applyCiphers(s, m)
		t.applyClientAuth(s, m)
		t.applyServerSnippet(s, m)
		t.addOtherNames(s, m)
		s.applyAppRoot(m)
	}
}

// wouldProtect reports whether a refused Ingress would restrict the whole host if it were served.
func (t *translator) wouldProtect(s *server, m *member) bool {
	return s.ownedBy(m) && (m.ClosesHosts || s.snippetOwner == m && m.ServerSnippet.ActsOnRequests() || t.wouldCheckClients(s, m))
}

func (t *translator) applyCiphers(s *server, m *member) {
	switch {
	case s.ciphers != nil || slices.Equal(m.Ciphers, t.settings.Defaults.Ciphers):
	case s.name == model.AnyHost:
		m.note("ssl-ciphers", nginx.Unsupported, "It is ignored for rules without a host, because it would apply to the hosts of other Ingresses")
	default:
		s.ciphers = m.Ciphers
	}
}

func (s *server) applyAppRoot(m *member) {
	switch {
	case m.AppRoot == "" || m.AppRoot == s.appRoot:
	case s.appRoot != "":
		m.note("app-root", nginx.Ignored, "%s has the app-root of an older Ingress", s.name)
	default:
		s.appRoot = m.AppRoot
		isRoot := model.Condition{Variable: "uri", Equals: model.Literal("/")}
		s.steps = append(s.steps, nginx.ReturnStep(http.StatusFound, nginx.MustTemplate("$scheme://$http_host"+m.AppRoot), isRoot))
	}
}

func (t *translator) refuseHostAnnotations(s *server, m *member) {
	cause := fmt.Errorf("it would apply to all of %s, which belongs to namespace %s", s.name, s.ownerNamespace())
	if m.ServerSnippet != nil {
		t.close(m, "server-snippet", cause)
	}
	if m.Clients.Secret != "" && (s.clients == nil || !t.enforces(s.clients, m)) {
		t.close(m, "auth-tls-secret", cause)
	}
	for _, annotation := range []struct {
		key string
		set bool
	}{{"app-root", m.AppRoot != ""}, {"server-alias", len(m.Aliases) > 0}, {"from-to-www-redirect", m.FromToWWW}, {"ssl-passthrough", m.Passthrough}} {
		if annotation.set {
			m.note(annotation.key, nginx.Unsupported, "It is ignored, because %v", cause)
		}
	}
}

func (t *translator) applyServerSnippet(s *server, m *member) {
	switch {
	case m.ServerSnippet == nil:
	case s.snippetOwner != m && !reflect.DeepEqual(s.snippetOwner.ServerSnippet, m.ServerSnippet):
		m.note("server-snippet", nginx.Ignored, "%s has the server-snippet of the older Ingress %s", s.name, s.snippetOwner.key())
	case s.snippet == nil:
		s.snippet = m.ServerSnippet
		s.snippetOwner = m
		s.steps = slices.Concat(s.steps, s.snippet.Steps)
	}
}

// addOtherNames reserves aliases and the name that redirects. A name that has a rule of its own, or is already reserved, is left alone.
func (t *translator) addOtherNames(s *server, m *member) {
	if s.name == model.AnyHost {
		return
	}
	reserve := func(key, name string) bool {
		if other, taken := t.servers[name]; taken {
			if other != s {
				m.note(key, nginx.Ignored, "%s is already served", name)
			}
			return false
		}
		t.servers[name] = s
		return true
	}
	for _, alias := range m.Aliases {
		if reserve("server-alias", alias) {
			s.aliases = append(s.aliases, alias)
		}
	}
	other, hasWWW := strings.CutPrefix(s.name, "www.")
	if !hasWWW {
		other = "www." + s.name
	}
	if m.FromToWWW && !strings.Contains(s.name, "*") && reserve("from-to-www-redirect", other) {
		s.redirectFrom = other
	}
}
