package ingress

import (
	"net/http"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
)

// A closure makes the paths of a host fail because of one Ingress.
type closure struct {
	cause  *member
	status uint32
}

// close makes all paths of the host fail. The oldest cause counts.
func (s *server) close(cause *member, status uint32) {
	if s.closed == nil {
		s.closed = &closure{cause: cause, status: status}
	}
}

// closeNamespace makes the host's paths in the namespace of the cause fail. The oldest cause counts.
func (s *server) closeNamespace(cause *member) {
	if s.closedNamespaces == nil {
		s.closedNamespaces = map[string]*closure{}
	}
	if s.closedNamespaces[cause.Namespace] == nil {
		s.closedNamespaces[cause.Namespace] = &closure{cause: cause, status: http.StatusServiceUnavailable}
	}
}

// rule returns the rule of a closed location, and tells the Ingresses that lose its requests why.
func (c *closure) rule(s *server, l *location) *model.Rule {
	// A root without a backend serves nothing anyway.
	if l.backend != nil {
		c.report(s, l.owner)
	}
	if l.canary != nil {
		c.report(s, l.canary.owner)
	}
	return closedRule(l.ruleName(), c.status)
}

func (c *closure) report(s *server, m *member) {
	if m.closed && !m.Canary.Enabled {
		return // It has a finding of its own.
	}
	problem := "has access rules for the whole host that cannot be applied"
	if c.cause.refused() {
		problem = "restricts access and is refused for its size"
	}
	host := s.name
	if host == model.AnyHost {
		host = "unknown hosts"
	}
	m.note(nginx.NeighbourKey, nginx.Closed, "Its paths on %s respond with %d, because the Ingress %s %s", host, c.status, c.cause.key(), problem)
}
