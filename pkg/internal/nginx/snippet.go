package nginx

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"gatehouse.dev/gatehouse/pkg/model"
)

// A Snippet is what the directives of one block mean.
type Snippet struct {
	Steps []model.Step
	// ProxyHeaders come from proxy_set_header, which a location does not inherit, and InputHeaders from more_set_input_headers.
	ProxyHeaders, InputHeaders []model.TemplateHeader
	// These come from proxy_hide_header, more_set_headers and add_header.
	Hidden, Set, Added []model.ResponseEdit
	// Addresses is nil if the block has no deny directive that takes effect. DeniesAll replaces it if nobody is allowed.
	Addresses *model.AddressRules
	DeniesAll bool
	// HasAddressRules is true if the block does not inherit allow and deny directives.
	HasAddressRules bool
	AuthVariables   []model.ResponseVariable
	OmitsLog        bool
	// Locations are those of a server.
	Locations []Location
}

// LocationKind is the modifier of a location.
type LocationKind string

// The longest prefix that matches is used unless an expression matches too. A priority prefix is used in any case.
const (
	PrefixLocation         LocationKind = ""
	ExactLocation          LocationKind = "="
	PriorityPrefixLocation LocationKind = "^~"
	RegexLocation          LocationKind = "~"
	FoldedRegexLocation    LocationKind = "~*"
)

// A Location is a location block of a server's snippet.
type Location struct {
	Kind LocationKind
	Path string
	// Match is set only for an expression.
	Match *model.Match
	// Snippet is nil if the block cannot be applied.
	Snippet *Snippet
}

func (s *Snippet) restricts() bool {
	return s != nil && (s.Addresses != nil || s.DeniesAll || model.Refuses(s.Steps) || len(s.Locations) > 0)
}

// ActsOnRequests reports whether a backend could get other requests without the snippet. Even a redirect may be what protects it.
func (s *Snippet) ActsOnRequests() bool {
	hasActions := func(step model.Step) bool { return len(step.Actions) > 0 }
	return s.restricts() || len(s.InputHeaders) > 0 || slices.ContainsFunc(s.Steps, hasActions)
}

// A scope is the kind of block that a directive is in.
type scope int

const (
	inServer scope = iota
	inLocation
	inSubrequest
)

// A snippetReader reads one annotation.
type snippetReader struct {
	config *Config
	key    string
	// defined has the variables that the snippet has set so far.
	defined []string
}

func (c *Config) snippet(key string, target **Snippet, in scope) parser {
	return parseInto(target, func(value string) (*Snippet, error) {
		if !c.permissions.Snippets {
			return nil, errors.New("snippets are off until the operator has the flag --ingress-allow-snippets")
		}
		directives, err := parseDirectives(value)
		if err != nil {
			return nil, fmt.Errorf("the snippet cannot be parsed: %w", err)
		}
		return (&snippetReader{config: c, key: key}).read(directives, in)
	})
}

// harmless matches the directives whose absence lets no client do more.
var harmless = regexp.MustCompile(`^(add_trailer|absolute_redirect|brotli.*|charset.*|chunked_transfer_encoding|client_(body|header)_.*|` +
	`client_max_body_size|error_log|error_page|etag|expires|grpc_(read|send|connect)_timeout|gzip.*|gunzip|keepalive_.*|large_client_header_buffers|` +
	`log_not_found|port_in_redirect|proxy_(buffer.*|busy_buffers_size|cache.*|no_cache|.*_timeout|cookie_.*|http_version|ignore_.*|intercept_errors|` +
	`max_temp_file_size|next_upstream.*|pass_header|redirect|request_buffering|ssl_(name|server_name))|rewrite_log|satisfy|send_timeout|sendfile|` +
	`server_tokens|sub_filter.*|tcp_no.*|underscores_in_headers)$`)

func (r *snippetReader) ignore(d directive, cause string) {
	r.config.report(r.key, Unsupported, "The directive %s is ignored: %s", d.name, cause)
}

func (r *snippetReader) read(directives []directive, in scope) (*Snippet, error) {
	s := &Snippet{}
	var addresses []directive
	contentType := contentTypeIn(directives, "text/html")
	for _, d := range directives {
		var err error
		switch {
		case d.hasBlock != (d.name == "if" || d.name == "location"):
			err = errors.New("it is not supported")
		case d.name == "proxy_set_header" || d.name == "grpc_set_header":
			s.ProxyHeaders = append(s.ProxyHeaders, r.requestHeaders(d)...)
		case harmless.MatchString(d.name):
			r.ignore(d, "Gatehouse does not have it. Use an annotation if there is one")
		case in == inSubrequest:
			err = errors.New("an auth-snippet can only set headers")
		case d.name == "more_set_input_headers" || d.name == "more_clear_input_headers":
			// A backend might trust a header that is not removed.
			if _, err = headersOf(d); err == nil {
				s.InputHeaders = append(s.InputHeaders, r.requestHeaders(d)...)
			}
		case d.name == "proxy_hide_header":
			s.Hidden = append(s.Hidden, r.responseEdits(d)...)
		case d.name == "more_set_headers" || d.name == "more_clear_headers":
			s.Set = append(s.Set, r.responseEdits(d)...)
		case d.name == "add_header":
			s.Added = append(s.Added, r.responseEdits(d)...)
		case d.name == "allow" || d.name == "deny":
			addresses = append(addresses, d)
		case d.name == "access_log":
			s.OmitsLog = slices.Equal(d.args, []string{"off"})
		case d.name == "default_type":
		case d.name == "auth_request_set":
			err = r.readAuthVariable(s, d)
		case d.name == "location" && in == inServer:
			err = r.readLocation(s, d)
		case d.name == "location":
			err = r.readNestedLocation(s, d, contentType)
		default:
			var step model.Step
			step, err = r.step(d, contentType)
			s.Steps = append(s.Steps, step)
		}
		if err != nil {
			return nil, fmt.Errorf("the directive %.80s cannot be applied: %w", d.name, err)
		}
	}
	if refusesAfterRewrite(s.Steps) {
		return nil, errors.New("a regular expression cannot refuse a request by what an earlier rewrite has made of it. Give that rewrite the flag last")
	}
	return s, s.readAddresses(addresses)
}

// refusesAfterRewrite finds a check that Envoy would skip, because it tests the patterns before any step runs.
func refusesAfterRewrite(steps []model.Step) bool {
	goesOn := func(action model.Action) bool {
		return action.Rewrite != nil && action.Rewrite.Flag == "" && action.Rewrite.RedirectStatus == 0
	}
	testsTarget := func(c model.Condition) bool {
		return c.Pattern != nil && (c.Pattern.Variable == "uri" || c.Pattern.Variable == "args")
	}
	rewritten := false
	for _, step := range steps {
		if rewritten && slices.ContainsFunc(step.If, testsTarget) && model.Refuses([]model.Step{step}) {
			return true
		}
		rewritten = rewritten || slices.ContainsFunc(step.Actions, goesOn)
	}
	return false
}

func contentTypeIn(directives []directive, inherited string) string {
	for _, d := range directives {
		if d.name == "default_type" && len(d.args) == 1 && httpguts.ValidHeaderFieldValue(d.args[0]) {
			return d.args[0]
		}
	}
	return inherited
}

// readAddresses turns a list in which the first match decides into rules in which a denial always wins.
func (s *Snippet) readAddresses(directives []directive) error {
	s.HasAddressRules = len(directives) > 0
	rules := &model.AddressRules{}
	for _, d := range directives {
		argument := strings.Join(d.args, " ")
		if argument == "all" && d.name == "deny" {
			s.DeniesAll = len(rules.Allow) == 0
			if !s.DeniesAll {
				s.Addresses = rules
			}
			return nil
		}
		if argument == "all" {
			break
		}
		addresses, err := parseRange(argument)
		if err != nil {
			return fmt.Errorf("the directive %s cannot be applied: %w", d.name, err)
		}
		if d.name == "allow" {
			rules.Allow = append(rules.Allow, addresses)
		} else {
			rules.Deny = append(rules.Deny, addresses)
		}
	}
	if len(rules.Deny) > 0 {
		s.Addresses = &model.AddressRules{Deny: rules.Deny}
	}
	return nil
}

func (r *snippetReader) readAuthVariable(s *Snippet, d directive) error {
	if len(d.args) != 2 || !strings.HasPrefix(d.args[1], "$upstream_http_") {
		return errors.New("its value must be a variable that starts with $upstream_http_")
	}
	name, err := r.define(d.args[0])
	header := strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(d.args[1], "$upstream_http_")), "_", "-")
	s.AuthVariables = append(s.AuthVariables, model.ResponseVariable{Name: name, Header: header})
	return err
}

func parseLocation(d directive) (location Location, err error) {
	text := strings.Join(d.args, "")
	for _, kind := range []LocationKind{ExactLocation, PriorityPrefixLocation, FoldedRegexLocation, RegexLocation, PrefixLocation} {
		if path, found := strings.CutPrefix(text, string(kind)); found {
			location = Location{Kind: kind, Path: path}
			break
		}
	}
	switch {
	case len(d.args) > 2:
		err = errors.New("it has too many arguments")
	case location.Kind == RegexLocation || location.Kind == FoldedRegexLocation:
		location.Match, err = RegexMatch(location.Path, location.Kind == FoldedRegexLocation)
	case !strings.HasPrefix(location.Path, "/"):
		err = notA(location.Path, "a path")
	}
	return location, err
}

// Pattern returns a pattern that matches the location's paths, and has its captures.
func (l Location) Pattern() (*model.Pattern, error) {
	expression, _ := WithoutLookAhead(l.Path)
	switch l.Kind {
	case FoldedRegexLocation:
		expression = "(?i)" + expression
	case ExactLocation:
		expression = "^" + regexp.QuoteMeta(l.Path) + "$"
	case PrefixLocation, PriorityPrefixLocation:
		expression = "^" + regexp.QuoteMeta(l.Path)
	case RegexLocation:
	}
	return NewPattern("uri", expression)
}

// readLocation closes only the location if its block cannot be applied.
func (r *snippetReader) readLocation(s *Snippet, d directive) error {
	if len(d.args) == 1 && strings.HasPrefix(d.args[0], "@") {
		r.ignore(d, "no request reaches a named location")
		return nil
	}
	location, err := parseLocation(d)
	if err != nil {
		return err
	}
	location.Snippet, err = r.read(d.block, inLocation)
	if err != nil {
		r.config.report(r.key, Closed, "In the location %.80s, %v. That location responds with 503", location.Path, err)
	}
	s.Locations = append(s.Locations, location)
	return nil
}

// readNestedLocation takes a location that only responds, which is the same as a condition on the path.
func (r *snippetReader) readNestedLocation(s *Snippet, d directive, contentType string) error {
	location, err := parseLocation(d)
	if err != nil {
		return err
	}
	pattern, err := location.Pattern()
	if err != nil {
		return err
	}
	nested, err := r.read(append([]directive{{name: "default_type", args: []string{contentTypeIn(d.block, contentType)}}}, d.block...), inLocation)
	if err != nil {
		return err
	}
	step := model.Step{If: []model.Condition{{Pattern: pattern}}, Edits: slices.Concat(nested.Set, nested.Added)}
	for _, inner := range nested.Steps {
		if len(inner.If) > 0 || model.Reroutes(nested.Steps) {
			return errors.New("a nested location can only respond")
		}
		step.Actions = append(step.Actions, inner.Actions...)
	}
	// It has no backend, because a location does not inherit proxy_pass.
	status := uint32(http.StatusNotFound)
	if nested.DeniesAll || nested.Addresses != nil {
		status = http.StatusForbidden
	}
	step.Actions = append(step.Actions, ReturnStep(status, nil).Actions...)
	s.Steps = slices.Insert(s.Steps, 0, step)
	return nil
}
