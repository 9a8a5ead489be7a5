package ingress

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
)

// access is what an Ingress's annotations make of the objects that they refer to. All of its paths share it.
type access struct {
	// basic and subrequest are nil if there is no such check.
	basic      *model.BasicAuth
	subrequest *model.Subrequest
	// subrequestToOwnHost is set if the subrequest's backend depends on the host of the request.
	subrequestToOwnHost *nginx.URL
	ownHostBackends     map[*server]outcome[*model.Backend]
	limits              []*model.RateLimit
	backendTLS          *model.Origination
	customHeaders       []model.TemplateHeader
	// addressDigests identifies the address rules under each server's snippet.
	addressDigests map[*nginx.Snippet]outcome[string]
}

// resolveAccess closes the Ingress if a check cannot be applied.
func (t *translator) resolveAccess(m *member) *access {
	a := &access{limits: limitsOf(m), customHeaders: t.optionalHeaders(m, "custom-headers", m.CustomHeaders)}
	if m.Basic.Enabled && m.Basic.Secret != "" {
		users, err := t.users(m)
		if err == nil {
			a.basic = &model.BasicAuth{Users: users, Realm: m.Basic.Realm, ByAgent: true, Namespace: m.Namespace}
		} else {
			t.close(m, "auth-secret", err)
		}
	}
	if m.BackendTLS.Secret != "" {
		var err error
		if a.backendTLS, err = t.backendTLS(m); err != nil {
			t.close(m, "proxy-ssl-secret", err)
		}
	}
	var err error
	switch {
	case m.Auth.URL != "":
		err = t.resolveSubrequest(a, m, &m.Auth)
	case m.GlobalAuth && t.settings.GlobalAuth.URL != "":
		err = t.resolveSubrequest(a, t.instance, &t.settings.GlobalAuth)
	}
	if err != nil {
		a.subrequest = nil
		t.close(m, "auth-url", err)
	}
	if a.subrequest != nil && m.LocationSnippet != nil {
		a.subrequest.Variables = m.LocationSnippet.AuthVariables
	}
	return a
}

// resolveSubrequest resolves the references of auth in the namespace of from.
func (t *translator) resolveSubrequest(a *access, from *member, auth *nginx.ExternalAuth) error {
	target, err := nginx.ParseURL(auth.URL)
	if err != nil {
		return err
	}
	s := &model.Subrequest{
		Method:           cmp.Or(auth.Method, http.MethodGet),
		Host:             model.Literal(target.Host),
		Path:             target.Path,
		BackendHeaders:   auth.ResponseHeaders,
		SignIn:           auth.SignInLocation(),
		AlwaysSetsCookie: auth.AlwaysSetsCookie,
	}
	a.subrequest = s
	if auth.Method != "" {
		s.Headers = append(s.Headers,
			model.TemplateHeader{Name: "x-original-uri", Value: nginx.MustTemplate("$request_uri")},
			model.TemplateHeader{Name: "x-scheme", Value: nginx.MustTemplate("$pass_access_scheme")})
	}
	if auth.RequestRedirect != nil {
		s.Headers = append(s.Headers, model.TemplateHeader{Name: "x-auth-request-redirect", Value: auth.RequestRedirect})
	}
	configured, err := t.headers(from, auth.HeadersConfigMap)
	if err != nil {
		return err
	}
	s.Headers = slices.Concat(s.Headers, configured, ptr.Deref(auth.Snippet, nginx.Snippet{}).ProxyHeaders)

	if target.Host == "" {
		s.Host = nginx.MustTemplate("$host")
		a.subrequestToOwnHost = &target
		return nil
	}
	s.Backend, err = t.backendAt(from, target)
	if own := t.servers[target.Host]; err != nil && own != nil {
		s.Backend, err = t.backendServing(from, own, target)
	}
	return err
}

// editHeadersBeforeSubrequest applies more_set_input_headers and more_clear_input_headers in nginx's order: the authorization
// service sees their result, and its own headers replace it. A snippet may be nil.
func editHeadersBeforeSubrequest(rule *model.NginxRule, ofServer, ofLocation *nginx.Snippet) {
	edits := slices.Concat(ptr.Deref(ofServer, nginx.Snippet{}).InputHeaders, ptr.Deref(ofLocation, nginx.Snippet{}).InputHeaders)
	edits = slices.DeleteFunc(edits, func(edit model.TemplateHeader) bool { return edit.Name == "host" })
	if rule.Subrequest == nil || len(edits) == 0 {
		return
	}
	subrequest := *rule.Subrequest
	subrequest.Headers = slices.Concat(edits, subrequest.Headers)
	rule.Subrequest = &subrequest
	for _, edit := range edits {
		if i := slices.IndexFunc(rule.RequestHeaders, func(h model.TemplateHeader) bool { return h.Name == edit.Name }); i >= 0 && slices.Contains(subrequest.BackendHeaders, edit.Name) {
			rule.RequestHeaders = slices.Delete(slices.Clone(rule.RequestHeaders), i, i+1)
		}
	}
}

// limitsOf returns limits that admit a burst at once and then the given rate, as nginx's limit_req does with nodelay.
func limitsOf(m *member) (limits []*model.RateLimit) {
	add := func(rate uint32, unit time.Duration) {
		if rate == 0 {
			return
		}
		limit := &model.RateLimit{
			Name:      fmt.Sprintf("%s/%s/%d per %s", KindIngress, m.key(), rate, unit),
			Namespace: m.Namespace,
			Index:     len(limits),
			Requests:  rate * m.Limit.BurstMultiplier,
			Period:    unit * time.Duration(m.Limit.BurstMultiplier),
			ByAddress: true,
		}
		// nginx admits one request more than the burst. A period must have whole seconds.
		if interval := unit / time.Duration(rate); interval >= time.Second && interval%time.Second == 0 {
			limit.Requests++
			limit.Period += interval
		}
		if len(m.Limit.Except) > 0 {
			limit.Except = &model.AddressRules{Allow: m.Limit.Except}
		}
		limits = append(limits, limit)
	}
	add(m.Limit.PerSecond, time.Second)
	add(m.Limit.PerMinute, time.Minute)
	return limits
}

// addressRulesOf returns nil if every client is allowed.
func addressRulesOf(s *server, m *member) (rules *model.AddressRules, deniesAll bool) {
	own := model.AddressRules{Allow: m.Allow, Deny: m.Deny}
	snippet := m.LocationSnippet
	if len(own.Allow)+len(own.Deny) == 0 && (snippet == nil || !snippet.HasAddressRules) {
		snippet = s.snippet
	}
	// An allow list ends in "deny all", after which no directive counts.
	if snippet != nil && len(own.Allow) == 0 {
		deniesAll = snippet.DeniesAll
		added := ptr.Deref(snippet.Addresses, model.AddressRules{})
		own = model.AddressRules{Allow: added.Allow, Deny: slices.Concat(own.Deny, added.Deny)}
	}
	if len(own.Allow)+len(own.Deny) == 0 {
		return nil, deniesAll
	}
	return &own, deniesAll
}

func (t *translator) applyAccess(rule *model.Rule, s *server, l *location, skipsAuth bool) {
	m := l.owner
	guards := model.AccessPolicy{}
	if !skipsAuth {
		guards.BasicAuth = m.access.basic
		rule.Nginx.Subrequest = m.access.subrequest
	}
	if target := m.access.subrequestToOwnHost; target != nil && rule.Nginx.Subrequest != nil {
		subrequest := *m.access.subrequest
		var err error
		subrequest.Backend, err = remember(&m.access.ownHostBackends, s, func() (*model.Backend, error) { return t.backendServing(m, s, *target) })
		rule.Nginx.Subrequest = &subrequest
		if err != nil {
			m.note("auth-url", nginx.Closed, "The paths on %s respond with 503, because %v", s.name, err)
			*rule = *closedRule(rule.Name, http.StatusServiceUnavailable)
			return
		}
	}

	editHeadersBeforeSubrequest(rule.Nginx, s.snippet, m.LocationSnippet)

	addresses, deniesAll := addressRulesOf(s, m)
	authenticates := guards.BasicAuth != nil || rule.Nginx.Subrequest != nil
	blocked := t.settings.BlockedRanges
	switch {
	case m.SatisfyAny && authenticates && len(blocked) == 0:
		if addresses != nil && len(addresses.Allow) > 0 {
			guards.Unauthenticated = addresses
		}
	case deniesAll:
		rule.Destinations = nil
		rule.Response = &model.Response{Status: http.StatusForbidden}
		rule.Nginx.Subrequest = nil
		rule.Protection = rule.Name
		return
	case len(blocked) > 0:
		own := ptr.Deref(addresses, model.AddressRules{})
		guards.Addresses = &model.AddressRules{Allow: own.Allow, Deny: slices.Concat(own.Deny, blocked)}
	default:
		guards.Addresses = addresses
	}
	if guards != (model.AccessPolicy{}) {
		rule.Guards = &guards
	}
	rule.Limits = m.access.limits

	switch {
	case authenticates || len(rule.Limits) > 0 || model.Refuses(rule.Nginx.Steps):
		rule.Protection = fmt.Sprint(KindIngress, " ", m.key(), " ", authenticates)
	case guards.Addresses != nil:
		rule.Protection, _ = remember(&m.access.addressDigests, s.snippet, func() (string, error) {
			return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, *guards.Addresses))), nil
		})
	}
}
