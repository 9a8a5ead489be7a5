package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
)

// An nginxState is what the steps of a rule have made of a request so far.
type nginxState struct {
	*request
	settings *model.NginxSettings
	rule     *model.NginxRule
	// target is the path and the query as they were sent. uri is the decoded path.
	target, uri, args string
	// scheme and publicHost are what the client has used, which a trusted load balancer may report.
	scheme, publicHost string
	variables          map[string]string
	rewritten, reroute bool
	// response is set once the proxy has responded. The methods do nothing after that.
	response *nginxResponse
}

type nginxResponse struct {
	status int
	// detail follows the status in the outcome.
	detail string
}

var (
	keptEscaped    = regexp.MustCompile(`[\x00-\x1f\x7f%]`)
	unsafeInPath   = regexp.MustCompile("[^!-~]|[\"#<>?\\\\^`{|}]")
	unsafeInQuery  = regexp.MustCompile(`[&+;]`)
	parentInResult = regexp.MustCompile(`(?i)(/|\\|%2f)(\.|%2e){2}(/|\\|;|%2f|$)`)
)

func escapeBytes(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&escaped, "%%%02X", b)
	}
	return escaped.String()
}

func escapeNginxPath(text string) string { return unsafeInPath.ReplaceAllStringFunc(text, escapeBytes) }

func escapeNginxArgument(text string) string {
	return unsafeInQuery.ReplaceAllStringFunc(escapeNginxPath(text), escapeBytes)
}

func withQuery(path, query string) string {
	if query == "" {
		return path
	}
	return path + "?" + query
}

func newNginxState(r *request, settings *model.NginxSettings, sent, normalized string) *nginxState {
	s := &nginxState{
		request:    r,
		settings:   settings,
		target:     withQuery(sent, r.query),
		uri:        keptEscaped.ReplaceAllStringFunc(normalized, escapeBytes),
		args:       r.query,
		publicHost: r.header.Get("Host"),
		variables:  map[string]string{},
	}
	s.scheme = s.variable("scheme")
	if settings.ForwardedHeaders {
		s.scheme = strings.ToLower(r.header.Get("X-Forwarded-Proto"))
		s.publicHost = cmp.Or(r.header.Get("X-Forwarded-Host"), s.publicHost)
	}
	return s
}

// variable returns the empty string for those that depend on the connection, such as the client's address.
func (s *nginxState) variable(name string) string {
	secureOrPlain := func(secure, plain string) string { return map[bool]string{true: secure, false: plain}[s.tls] }
	switch name {
	case "args":
		return s.args
	case "best_http_host":
		return s.publicHost
	case "escaped_request_uri":
		return url.QueryEscape(s.target)
	case "host":
		return s.host
	case "https":
		return secureOrPlain("on", "")
	case "is_args":
		return strings.TrimSuffix(withQuery("", s.args), s.args)
	case "pass_access_scheme":
		return s.scheme
	case "pass_port", "server_port":
		return secureOrPlain("443", "80")
	case "request_method":
		return s.method
	case "request_uri":
		return s.target
	case "request_uri_without_slash":
		return strings.TrimSuffix(s.target, "/")
	case "scheme":
		return secureOrPlain("https", "http")
	case "uri":
		return s.uri
	}
	switch kind, rest, _ := strings.Cut(name, "_"); kind {
	case "http":
		return strings.Join(s.header.Values(strings.ReplaceAll(rest, "_", "-")), ",")
	case "cookie":
		return findPair(s.header.Get("Cookie"), ";", rest)
	case "arg":
		return findPair(s.args, "&", rest)
	}
	return s.variables[name]
}

func findPair(text, separator, wanted string) string {
	for pair := range strings.SplitSeq(text, separator) {
		if name, value, _ := strings.Cut(strings.TrimSpace(pair), "="); strings.EqualFold(name, wanted) {
			return value
		}
	}
	return ""
}

// expandEscaping applies escape to the captures.
func (s *nginxState) expandEscaping(template model.Template, escape func(string) string) string {
	return template.Expand(func(name string) string {
		if _, err := strconv.Atoi(name); err == nil {
			return escape(s.variable(name))
		}
		return s.variable(name)
	})
}

func (s *nginxState) respond(status int, detail string) {
	s.response = cmp.Or(s.response, &nginxResponse{status: status, detail: detail})
}

func (s *nginxState) redirect(status uint32, location string) {
	if strings.HasPrefix(location, "/") && !s.rule.RelativeRedirects {
		location = s.variable("scheme") + "://" + s.host + location
	}
	s.respond(int(status), " to "+location)
}

func (s *nginxState) matches(pattern *model.Pattern) bool {
	value := s.variable(pattern.Variable)
	if value == "" || pattern.Variable == "uri" && s.reroute {
		return value == "" && pattern.MatchesEmpty
	}
	captures := regexp.MustCompile(pattern.Regex).FindStringSubmatch(value)
	if captures == nil {
		return false
	}
	captures = append(captures, make([]string, 9)...)
	for index := 1; index <= 9; index++ {
		s.variables[strconv.Itoa(index)] = captures[index]
	}
	return true
}

func (s *nginxState) fails(condition model.Condition) bool {
	value := s.variable(condition.Variable)
	switch {
	case condition.Pattern != nil:
		return s.matches(condition.Pattern) == condition.Negated
	case condition.Equals != nil:
		return (value == condition.Equals.Expand(s.variable)) == condition.Negated
	}
	return (value != "" && value != "0") == condition.Negated
}

func (s *nginxState) run(steps []model.Step) {
	for _, step := range steps {
		if s.response != nil {
			return
		}
		if !slices.ContainsFunc(step.If, s.fails) && slices.ContainsFunc(step.Actions, s.apply) {
			return
		}
	}
}

// apply reports whether the action ends the steps.
func (s *nginxState) apply(action model.Action) (ends bool) {
	switch {
	case action.Return != nil && slices.Contains([]uint32{301, 302, 303, 307, 308}, action.Return.Status):
		s.redirect(action.Return.Status, s.expandEscaping(action.Return.Text, escapeNginxPath))
	case action.Return != nil:
		s.respond(int(action.Return.Status), ": an annotation of the Ingress answers the request")
	case action.Set != nil:
		s.variables[action.Set.Name] = action.Set.Value.Expand(s.variable)
	case action.Break:
		s.reroute = false
		return true
	case s.matches(action.Rewrite.Pattern):
		s.rewrite(action.Rewrite)
		ends = action.Rewrite.Flag != ""
	}
	return ends || s.response != nil
}

func (s *nginxState) rewrite(rewrite *model.PathRewrite) {
	args := s.expandEscaping(rewrite.Query, escapeNginxArgument)
	if !rewrite.DropsQuery {
		args = strings.Join(slices.DeleteFunc([]string{args, s.args}, func(part string) bool { return part == "" }), "&")
	}
	path := rewrite.Path.Expand(s.variable)
	switch {
	case rewrite.RedirectStatus != 0:
		s.redirect(rewrite.RedirectStatus, withQuery(s.expandEscaping(rewrite.Path, escapeNginxPath), args))
	case path == "":
		s.respond(http.StatusInternalServerError, ": the rewritten path is empty")
	case parentInResult.MatchString("/" + path):
		s.respond(http.StatusBadRequest, ": the rewritten path "+path+" has a dot segment")
	}
	s.uri = "/" + strings.TrimPrefix(path, "/")
	s.args = args
	s.rewritten = true
	s.reroute = rewrite.Flag != model.RewriteBreak
}

func (s *nginxState) redirectToHTTPS(host *model.NginxHost) {
	if s.scheme != "http" || s.rule.HTTPS == model.HTTPSNever || s.rule.HTTPS != model.HTTPSAlways && !host.HasCertificate {
		return
	}
	location := "https://" + portSuffix.ReplaceAllString(s.publicHost, "")
	if s.rule.PortInRedirect {
		location += ":443"
	}
	target := s.target
	if !s.rule.KeepTrailingSlash {
		target = strings.TrimSuffix(target, "/")
	}
	s.redirect(s.settings.RedirectStatus, location+target)
}

func (s *nginxState) checkLength() {
	limit := cmp.Or(s.rule.Upstream, &s.settings.Upstream).MaxBodyBytes
	if s.exceeds(limit) {
		s.respond(http.StatusRequestEntityTooLarge, fmt.Sprintf(": the body has more than the %d bytes that proxy-body-size allows", limit))
	}
}

func (s *nginxState) targetForBackend() string { return withQuery(escapeNginxPath(s.uri), s.args) }
