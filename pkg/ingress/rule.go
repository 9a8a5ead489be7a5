package ingress

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
)

// ruleFor returns the rule of a location. path is the location's as nginx has it, which may end in an added slash.
func (t *translator) ruleFor(s *server, l *location, path string) *model.Rule {
	m := l.owner
	// An ACME challenge must be answered whatever the rest of its host needs.
	skipsAuth := hasPrefixIn(l.path, t.settings.NoAuthPaths)
	switch {
	case s.closed != nil && (!skipsAuth || m.closed):
		return s.closed.rule(s, l)
	case m.placeholder:
		own := closure{cause: m, status: http.StatusServiceUnavailable}
		return own.rule(s, l)
	case m.closed:
		return closedRule(l.ruleName(), http.StatusServiceUnavailable)
	case s.closedNamespaces[m.Namespace] != nil && !skipsAuth:
		return s.closedNamespaces[m.Namespace].rule(s, l)
	}
	rule := &model.Rule{Name: l.ruleName(), Nginx: &model.NginxRule{
		ServerSteps:       s.steps,
		Steps:             t.stepsOf(l, path),
		RelativeRedirects: m.RelativeRedirects,
		HTTPS:             t.httpsPolicy(l),
		KeepTrailingSlash: m.KeepTrailingSlash,
		PortInRedirect:    m.PortInRedirects,
		ResponseEdits:     responseEdits(s.snippet, m.LocationSnippet, m.access.customHeaders),
		OmitsLog:          !m.AccessLog || m.LocationSnippet != nil && m.LocationSnippet.OmitsLog,
	}}
	t.applyBackend(rule, s, l)
	t.applyAccess(rule, s, l, skipsAuth)
	if m.usesLocationVariables(s) || t.settingsUseLocationVariables() {
		rule.Nginx.ServerSteps = slices.Concat([]model.Step{setLocationVariables(l)}, s.steps)
	}
	return rule
}

func hasPrefixIn(path string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

func (t *translator) httpsPolicy(l *location) model.HTTPSPolicy {
	switch {
	case hasPrefixIn(l.path, t.settings.NoRedirectPaths):
		return model.HTTPSNever
	case l.owner.ForceSSLRedirect:
		return model.HTTPSAlways
	case !l.owner.SSLRedirect:
		return model.HTTPSNever
	}
	return ""
}

var captureReference = regexp.MustCompile(`\$\{?[1-9]`)

// stepsOf returns the steps in the order in which ingress-nginx writes them into a location.
func (t *translator) stepsOf(l *location, path string) []model.Step {
	m := l.owner
	var steps []model.Step
	if m.UseRegex && m.LocationSnippet != nil && m.mentions(captureReference) {
		steps = captureSteps(m, nginx.Location{Kind: nginx.FoldedRegexLocation, Path: "^" + path})
	}
	cors, err := remember(&m.expressions.cors, true, m.CORS.Steps)
	if err != nil {
		m.note("cors-allow-origin", nginx.Unsupported, "No origin is allowed, because %v", err)
	}
	steps = append(steps, cors...)
	if m.LocationSnippet != nil {
		steps = append(steps, m.LocationSnippet.Steps...)
	}
	if len(m.Spec.Rules) == 0 {
		return steps // ingress-nginx neither redirects nor rewrites the requests for unknown hosts.
	}
	for _, redirect := range []nginx.Redirect{m.Temporal, m.Permanent} {
		if redirect.URL != "" {
			return append(steps, nginx.ReturnStep(redirect.Status, model.Literal(redirect.URL)))
		}
	}
	if m.RewriteTarget == "" || m.RewriteTarget == path {
		return steps
	}
	rewrite, err := remember(&m.expressions.rewrites, path, func() (model.Step, error) { return nginx.RewriteStep(path, m.RewriteTarget) })
	if err != nil {
		m.note("rewrite-target", nginx.Unsupported, "It is ignored, because %v", err)
		return steps
	}
	return append(steps, rewrite)
}

// captureSteps returns a step that only sets the captures of a location's expression.
func captureSteps(m *member, l nginx.Location) []model.Step {
	pattern, err := remember(&m.expressions.patterns, string(l.Kind)+l.Path, l.Pattern)
	if err != nil || pattern.Captures == 0 {
		return nil
	}
	return []model.Step{{If: []model.Condition{{Pattern: pattern}}}}
}

// responseEdits applies nginx's inheritance. Either snippet may be nil.
func responseEdits(ofServer, ofLocation *nginx.Snippet, custom []model.TemplateHeader) []model.ResponseEdit {
	outer := ptr.Deref(ofServer, nginx.Snippet{})
	inner := ptr.Deref(ofLocation, nginx.Snippet{})
	ownOrInherited := func(own, inherited []model.ResponseEdit) []model.ResponseEdit {
		if len(own) > 0 {
			return own
		}
		return inherited
	}
	edits := slices.Concat(ownOrInherited(inner.Hidden, outer.Hidden), outer.Set, inner.Set)
	for _, header := range custom {
		edits = append(edits, nginx.SetHeader(header.Name, header.Value))
	}
	return append(edits, ownOrInherited(inner.Added, outer.Added)...)
}

func requestHeaders(s *server, m *member) (headers []model.TemplateHeader) {
	add := func(name string, value model.Template) {
		if value != nil {
			headers = append(headers, model.TemplateHeader{Name: name, Value: value})
		}
	}
	if s.snippet != nil {
		headers = append(headers, s.snippet.InputHeaders...)
	}
	add("host", m.UpstreamHost)
	if m.RewriteTarget != "" {
		add("x-forwarded-prefix", m.ForwardedPrefix)
	}
	if m.access.basic != nil {
		headers = append(headers, model.TemplateHeader{Name: "authorization"})
	}
	if m.LocationSnippet != nil {
		headers = slices.Concat(headers, m.LocationSnippet.InputHeaders, m.LocationSnippet.ProxyHeaders)
	}
	return headers
}

var locationVariable = regexp.MustCompile(`(?i)\$\{?(` + strings.Join(nginx.LocationVariables, "|") + `)\b`)

// mentions reports whether an annotation has a variable that the expression finds.
func (m *member) mentions(variable *regexp.Regexp) bool {
	found, _ := remember(&m.expressions.mentions, variable, func() (bool, error) {
		for name, value := range m.Annotations {
			if strings.HasPrefix(name, nginx.AnnotationPrefix) && strings.Contains(value, "$") && variable.MatchString(value) {
				return true, nil
			}
		}
		return false, nil
	})
	return found
}

func (m *member) usesLocationVariables(s *server) bool {
	return m.mentions(locationVariable) || s.snippetOwner != nil && s.snippetOwner.mentions(locationVariable) ||
		m.CustomHeaders != "" || m.access.subrequest != nil && m.Auth.HeadersConfigMap != ""
}

func (t *translator) settingsUseLocationVariables() bool {
	usesOne := func(header model.TemplateHeader) bool {
		return slices.ContainsFunc(header.Value, func(part model.TemplatePart) bool { return slices.Contains(nginx.LocationVariables, part.Variable) })
	}
	return slices.ContainsFunc(t.nginx.RequestHeaders, usesOne) ||
		slices.ContainsFunc(t.nginx.ResponseEdits, func(edit model.ResponseEdit) bool { return usesOne(edit.TemplateHeader) })
}

// describe returns the values of nginx.LocationVariables.
func (l *location) describe() []string {
	var service, port string
	if l.backend != nil && l.backend.Service != nil {
		service = l.backend.Service.Name
		port = cmp.Or(l.backend.Service.Port.Name, fmt.Sprint(l.backend.Service.Port.Number))
	}
	return []string{l.owner.Namespace, l.owner.Name, service, port, nginx.EscapePath(l.path)}
}

func setLocationVariables(l *location) (step model.Step) {
	for i, value := range l.describe() {
		step.Actions = append(step.Actions, model.Action{Set: &model.TemplateHeader{Name: nginx.LocationVariables[i], Value: model.Literal(value)}})
	}
	return step
}

// snippetRule returns the rule of a location of a server's snippet. It has no backend, and none of the Ingress's annotations.
func (t *translator) snippetRule(s *server, index int) *model.Rule {
	l := s.snippet.Locations[index]
	name := (&location{owner: s.snippetOwner, id: fmt.Sprint("location-", index)}).ruleName()
	if s.closed != nil {
		s.closed.report(s, s.snippetOwner)
		return closedRule(name, s.closed.status)
	}
	if l.Snippet == nil {
		return closedRule(name, http.StatusServiceUnavailable)
	}
	rule := respond(name, http.StatusNotFound)
	rule.Nginx.ServerSteps = s.steps
	rule.Nginx.Steps = l.Snippet.Steps
	if l.Match != nil {
		rule.Nginx.Steps = slices.Concat(captureSteps(s.snippetOwner, l), l.Snippet.Steps)
	}
	rule.Nginx.ResponseEdits = responseEdits(s.snippet, l.Snippet, nil)
	rule.Nginx.OmitsHSTS = true
	rule.Nginx.OmitsLog = l.Snippet.OmitsLog
	if l.Snippet.DeniesAll || l.Snippet.Addresses != nil {
		rule.Response.Status = http.StatusForbidden
	}
	if len(l.Snippet.Steps) == 0 || model.Refuses(l.Snippet.Steps) || rule.Response.Status == http.StatusForbidden {
		rule.Protection = name
	}
	return rule
}
