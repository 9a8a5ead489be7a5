package nginx

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"gatehouse.dev/gatehouse/pkg/model"
)

// This file has the parsers that serve only one annotation.

func (c *Config) parseRewriteTarget(value string) error {
	var target string
	if err := matching(&target, `[-\w.~/:$]+`, "a path or a URL without a query or a percent sign")(value); err != nil {
		return err
	}
	if _, err := parseHeaderTemplate(target); err != nil {
		c.report("rewrite-target", Unsupported, "%s. It is ignored", upperFirst(err.Error()))
		return nil
	}
	c.RewriteTarget = target
	return nil
}

func (c *Config) parseProtocol(value string) error {
	err := oneOf(&c.Proxy.Protocol, "HTTP", "HTTPS", "GRPC", "GRPCS")(value)
	if unserved := strings.ToUpper(value); unserved == "FCGI" || unserved == "AUTO_HTTP" {
		c.report("backend-protocol", Unsupported, "The backend gets HTTP, because Envoy cannot use %s", unserved)
		return nil
	}
	return err
}

func (c *Config) parseUpstreamHost(value string) error {
	var host string
	if err := matching(&host, `[-\w.:${}]+`, "a host name")(value); err != nil {
		return err
	}
	return template(&c.UpstreamHost)(host)
}

func (c *Config) parseAffinityMode(value string) error {
	var persistent bool
	err := choice(&persistent, "persistent", "balanced")(value)
	if persistent {
		c.report("affinity-mode", Differs, "Some clients move to a new endpoint when the Service grows, as with balanced")
	}
	return err
}

func (c *Config) parseSubjectPattern(value string) (err error) {
	c.Clients.Subject, err = NewPattern("ssl_client_s_dn", value)
	return err
}

var originPattern = regexp.MustCompile(`^[a-z][-+.a-z0-9]*://(\*\.)?[-\w.]+(:\d+)?$|^\*$|^null$`)

// parseOrigins leaves out the entries that are not valid, so that a mistake never admits every origin.
func (c *Config) parseOrigins(value string) (err error) {
	c.CORS.Origins = nil
	for origin := range strings.SplitSeq(value, ",") {
		origin = strings.TrimSpace(origin)
		if originPattern.MatchString(origin) {
			c.CORS.Origins = append(c.CORS.Origins, origin)
		} else if origin != "" {
			err = notA(origin, "an origin such as https://example.com")
		}
	}
	return err
}

var nextUpstreamPattern = regexp.MustCompile(`^(error|timeout|invalid_header|non_idempotent|off|http_(50[0234]|40[34]|429))$`)

func (p *Proxy) parseNextUpstream(value string) error {
	conditions := strings.Fields(value)
	for _, condition := range conditions {
		if !nextUpstreamPattern.MatchString(condition) {
			return notA(condition, "a condition of proxy_next_upstream")
		}
	}
	slices.Sort(conditions)
	p.NextUpstream = slices.Compact(conditions)
	return nil
}

// A URL is the target of a subrequest or a mirror.
type URL struct {
	TLS bool
	// Host is in lower case. It is empty for the host of the request.
	Host string
	Port uint32
	Path model.Template
}

var urlPattern = regexp.MustCompile(`^(https?|\$scheme)://(\$host|\$http_host|\$best_http_host|\$server_name|[-\w.]+)(?::(\d{1,5}))?([/?$][!-~]*)?$`)

// ParseURL accepts variables in the path, and in place of the whole host.
func ParseURL(text string) (parsed URL, err error) {
	match := urlPattern.FindStringSubmatch(text)
	if match == nil {
		return parsed, notA(text, "an HTTP or HTTPS URL")
	}
	parsed.TLS = match[1] == "https"
	if !strings.HasPrefix(match[2], "$") {
		parsed.Host = strings.TrimSuffix(strings.ToLower(match[2]), ".")
	}
	if len(parsed.Host) > validation.DNS1123SubdomainMaxLength {
		return parsed, fmt.Errorf("its host has more than %d characters", validation.DNS1123SubdomainMaxLength)
	}
	parsed.Port, err = parseNumber(cmp.Or(match[3], map[bool]string{false: "80", true: "443"}[parsed.TLS]), 1, math.MaxUint16)
	if err != nil {
		return parsed, err
	}
	path := match[4]
	if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "$request_uri") {
		path = "/" + path
	}
	parsed.Path, err = parseHeaderTemplate(path)
	return parsed, err
}

func (a *ExternalAuth) parseURL(value string) error {
	_, err := ParseURL(value)
	if err == nil {
		a.URL = value
	}
	return err
}

func (a *ExternalAuth) parseSignIn(value string) error {
	// SignInLocation adds to it.
	if len(value) > maxTemplateBytes/2 {
		return fmt.Errorf("it has more than %d bytes", maxTemplateBytes/2)
	}
	_, err := parseHeaderTemplate(value)
	if err == nil {
		a.SignIn = value
	}
	return err
}

// SignInLocation returns SignIn with the request's URL as a parameter, unless it has that parameter. It is nil without a SignIn.
func (a *ExternalAuth) SignInLocation() model.Template {
	location := a.SignIn
	_, query, hasQuery := strings.Cut(location, "?")
	separator := map[bool]string{false: "?", true: "&"}[hasQuery]
	if location != "" && !strings.Contains("&"+query, "&"+a.SignInParameter+"=") {
		location += separator + a.SignInParameter + "=$pass_access_scheme://$http_host$escaped_request_uri"
	}
	return MustTemplate(location)
}

// Steps returns those that answer preflight requests and add the headers.
func (c *CORS) Steps() ([]model.Step, error) {
	if !c.Enabled || len(c.Origins) == 0 {
		return nil, nil
	}
	var allowed []model.Condition
	origin := model.Literal("*")
	if !slices.Contains(c.Origins, "*") {
		var alternatives []string
		for _, listed := range c.Origins {
			alternatives = append(alternatives, strings.Replace(regexp.QuoteMeta(listed), `\*`, `[-a-z0-9]+`, 1))
		}
		pattern, err := NewPattern("http_origin", `(?i)^(?:`+strings.Join(alternatives, "|")+`)$`)
		if err != nil {
			return nil, err
		}
		allowed = []model.Condition{{Pattern: pattern}}
		origin = MustTemplate("$http_origin")
	}
	edits := []model.ResponseEdit{SetHeader("access-control-allow-origin", origin)}
	for _, header := range []model.Header{
		{Name: "access-control-allow-credentials", Value: map[bool]string{true: "true"}[c.Credentials]},
		{Name: "access-control-allow-methods", Value: c.Methods},
		{Name: "access-control-allow-headers", Value: c.Headers},
		{Name: "access-control-expose-headers", Value: c.Exposed},
		{Name: "access-control-max-age", Value: fmt.Sprint(c.MaxAge)},
	} {
		if header.Value != "" {
			edits = append(edits, SetHeader(header.Name, model.Literal(header.Value)))
		}
	}
	preflight := append(slices.Clone(allowed), model.Condition{Variable: "request_method", Equals: model.Literal(http.MethodOptions)})
	return []model.Step{{If: allowed, Edits: edits}, ReturnStep(http.StatusNoContent, nil, preflight...)}, nil
}

// SetHeader returns an edit that replaces a response header, or removes it if the value is nil.
func SetHeader(name string, value model.Template) model.ResponseEdit {
	return model.ResponseEdit{Kind: model.EditSet, TemplateHeader: model.TemplateHeader{Name: name, Value: value}}
}

// ReturnStep returns a step that responds to the requests that meet the conditions.
func ReturnStep(status uint32, text model.Template, conditions ...model.Condition) model.Step {
	return model.Step{If: conditions, Actions: []model.Action{{Return: &model.Return{Status: status, Text: text}}}}
}
