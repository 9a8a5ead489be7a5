// Package explain predicts what an instance's proxies would do with a request, and why. It is pure.
//
// It decides from the model, which is also the source of Envoy's configuration. The outline supplies only names and reasons.
package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// Answer describes what happens to a request, assuming that its access policies and rate limits allow it.
type Answer struct {
	// Outcome summarizes the answer in one sentence.
	Outcome string `json:"outcome"`
	// Status is the HTTP status if the proxy responds itself. It is 0 if a backend responds or the connection is closed.
	Status   int    `json:"status,omitempty"`
	Listener string `json:"listener,omitempty"`
	// Path is the normalized path that routes are matched against.
	Path string `json:"path,omitempty"`
	// Rule is the name of the selected rule, as it appears in the access log.
	Rule       string     `json:"rule,omitempty"`
	Match      string     `json:"match,omitempty"`
	Policies   []Policy   `json:"policies,omitempty"`
	Backends   []Backend  `json:"backends,omitempty"`
	NearMisses []NearMiss `json:"nearMisses,omitempty"`
	// Warnings are mistakes that may make the request fail, or that have no effect on it although they were meant to.
	Warnings []string `json:"warnings,omitempty"`
}

// Policy is one section of a TrafficPolicy, or one access rule of an Ingress, that applies to the request.
type Policy struct {
	Name    string `json:"name"`
	Section string `json:"section"`
}

// Backend is a Service port, named as namespace/name:port. If Name is empty, this share of the requests fails.
type Backend struct {
	Name    string  `json:"name,omitempty"`
	Percent float64 `json:"percent"`
	// TLS says how the backend's certificate is checked. It is empty if the proxy does not use TLS towards the backend.
	TLS string `json:"tls,omitempty"`
	// ExternalName is the DNS name of an ExternalName Service.
	ExternalName string `json:"externalName,omitempty"`
	// Problem says why the backend has no endpoint. Only CheckBackends sets it.
	Problem string `json:"problem,omitempty"`
}

func (b Backend) label() string {
	if b.ExternalName != "" {
		return b.Name + " at " + b.ExternalName
	}
	return b.Name
}

type explanation struct {
	Answer
	*request
	outline translate.Outline
	// listener is nil if no listener matches the request's host.
	listener *translate.OutlinedListener
	// skipped are the listener's sections that have no effect on the request.
	skipped []Policy
}

// Explain predicts the outcome of a request. outline is empty for an instance that has no Gateway.
// It returns an error only if the request itself is not valid.
func Explain(instance model.Instance, outline translate.Outline, given Request) (Answer, error) {
	r, err := parse(given)
	if err != nil {
		return Answer{}, err
	}
	e := &explanation{request: r, outline: outline}
	e.explainConnection(instance)
	return e.Answer, nil
}

func (e *explanation) setOutcome(status int, format string, args ...any) {
	e.Status = status
	e.Outcome = fmt.Sprintf(format, args...)
}

func (e *explanation) explainConnection(instance model.Instance) {
	i := slices.IndexFunc(instance.Ports, func(port model.Port) bool { return port.Number == e.port && (port.Protocol == model.UDP) == e.udp })
	if i < 0 {
		var numbers []string
		for _, port := range instance.Ports {
			numbers = append(numbers, portName(port.Number, port.Protocol == model.UDP))
		}
		e.setOutcome(0, "Nothing listens on port %s. Open ports: %s", portName(e.port, e.udp), cmp.Or(strings.Join(numbers, ", "), "none"))
		return
	}
	port := instance.Ports[i]
	name := e.host
	if port.Protocol == model.TLS {
		name = e.serverName
	}
	e.listener = mostSpecific(name, e.listenersOnPort(), func(l translate.OutlinedListener) []string { return []string{l.Host} })
	if l := e.listener; l != nil {
		e.Listener = fmt.Sprintf("%s of %s", l.Name, l.Parent)
		e.Policies = policiesOf(l.Policies)
		e.Warnings = slices.Clone(l.Warnings)
		if e.tls && e.serverName != "" && !l.Certificate.Covers(e.serverName) {
			e.Warnings = append(e.Warnings, fmt.Sprintf("The certificate does not cover %s, so clients refuse it. It has %s", e.serverName, l.Certificate))
		}
	}

	server := mostSpecific(e.serverName, port.Servers, func(s model.Server) []string { return []string{cmp.Or(s.Name, model.AnyHost)} })
	switch {
	case port.Protocol == model.HTTP && e.tls:
		e.setOutcome(0, "The TLS handshake fails: port %d expects plain HTTP", e.port)
	case port.Protocol == model.TLS && !e.tls:
		e.setOutcome(0, "The connection is closed: port %d expects TLS", e.port)
	case server == nil:
		e.setOutcome(0, "The connection is closed: no listener on port %d matches the server name %q", e.port, e.serverName)
	case len(server.Hosts) > 0:
		host := *mostSpecific(e.host, server.Hosts, func(h model.Host) []string { return h.Names })
		if server.Nginx == nil || !e.explainNginxServer(port, *server, host) {
			e.explainRequest(port, server.HTTP, host, instance.Message)
		}
	case e.listener == nil || len(e.listener.Routes) == 0 && len(server.Forward) > 0:
		e.explainPassthrough(*server)
	default:
		e.explainStream(*server)
	}
}

func (e *explanation) listenersOnPort() []translate.OutlinedListener {
	return slices.DeleteFunc(slices.Clone(e.outline.Listeners), func(l translate.OutlinedListener) bool { return l.Port != e.port || l.UDP != e.udp })
}

func portName(number uint32, udp bool) string {
	if udp {
		return fmt.Sprint(number, "/UDP")
	}
	return fmt.Sprint(number)
}

// explainStream handles a TLS, TCP or UDP server, which does not look at HTTP.
func (e *explanation) explainStream(server model.Server) {
	refused := "The connection is closed"
	forwarded := "The connection is forwarded"
	if e.udp {
		refused = "The datagram is dropped"
		forwarded = "The datagram is forwarded"
	}
	route := mostSpecific(e.serverName, e.listener.Routes, func(r translate.OutlinedRoute) []string { return r.Hosts })
	if route == nil || e.listener.Problem != "" {
		e.setOutcome(0, "%s. %s", refused, cmp.Or(e.listener.Problem, "No route matches it"))
		return
	}
	if len(server.Forward) == 0 && specificity(e.serverName, server.Name) > specificity(e.serverName, route.Hosts...) {
		e.setOutcome(0, "%s. The name does not belong to the namespace of %s, and the Gateway has exclusiveHostnames", refused, route.Ref)
		return
	}
	e.Rule = fmt.Sprintf("%s/%s", route.Ref.Kind, route.Ref.NamespacedName)
	e.Policies = policiesOf(route.Policies)
	e.Warnings = append(e.Warnings, route.Warnings...)
	if len(server.Forward) == 0 {
		e.setOutcome(0, "%s. %s", refused, cmp.Or(route.Problem, "The route has no backend"))
		return
	}
	e.Backends = backendsOf(server.Forward)
	e.setOutcome(0, "%s to %s", forwarded, namesOf(e.Backends))
}

// explainPassthrough handles the server of an Ingress with ssl-passthrough.
func (e *explanation) explainPassthrough(server model.Server) {
	e.Backends = backendsOf(server.Forward)
	e.setOutcome(0, "The connection is forwarded to %s, because of ssl-passthrough", namesOf(e.Backends))
	if len(e.Backends) == 0 {
		e.setOutcome(0, "The connection is closed: the Ingress with ssl-passthrough has no backend, or denies every client")
	}
}

func (e *explanation) explainRequest(port model.Port, settings model.HTTPSettings, host model.Host, message *string) {
	if !e.applyHTTPSettings(settings) {
		e.Policies = slices.DeleteFunc(e.Policies, func(p Policy) bool { return p.Section != "http" })
		return
	}
	e.Path = e.path
	e.removeUntrustedHeaders(port)
	if why := e.checkSpelling(port, host); why != "" {
		e.Policies = nil
		e.setOutcome(http.StatusBadRequest, "400: %s", why)
		return
	}
	if e.explainHostPolicies(host) {
		return
	}
	i := e.firstMatch(host)
	var winner *candidate
	switch {
	case i >= 0:
		winner = e.find(host.Routes[i])
		e.explainRule(host.Routes[i], winner)
	case host.Misdirected:
		e.setOutcome(http.StatusMisdirectedRequest,
			"421: the host %s does not belong to the listener that the server name %q selected", e.host, e.serverName)
	case host.DefaultResponse != nil:
		status := int(host.DefaultResponse.Status)
		e.setOutcome(status, "%d: no route matches the request, and a policy's directResponse answers it", status)
	case message != nil:
		e.setOutcome(http.StatusOK, "200 with the instance's message: no route matches the request")
	default:
		e.setOutcome(http.StatusNotFound, "404: no route matches the request")
	}
	if i < 0 || winner != nil {
		e.findNearMisses(winner)
	}
}

// explainRule describes the selected route. from is nil for the route that fails all requests of a host whose access policy is invalid.
func (e *explanation) explainRule(route model.Route, from *candidate) {
	if from == nil {
		e.setOutcome(http.StatusInternalServerError, "500: an access policy of the Gateway or the listener cannot be applied")
		return
	}
	rule := route.Rule
	e.Rule = rule.Name
	e.Match = describeMatch(route.Match)
	e.Warnings = append(e.Warnings, from.route.Warnings...)
	e.Policies = slices.DeleteFunc(policiesOf(from.Policies), func(p Policy) bool { return slices.Contains(e.skipped, p) })
	why := cmp.Or(from.route.Problem, "The rule has no backend")
	switch {
	case rule.CORS != nil && e.isPreflight():
		e.Policies = nil
		e.setOutcome(http.StatusOK, "200: the proxy answers the CORS preflight")
	case rule.SignIn:
		e.setOutcome(0, "The proxy answers, because this is the callback or logout path of the rule's oidc policy")
	case rule.Response != nil:
		e.setOutcome(int(rule.Response.Status), "%d: a policy's directResponse answers the request", rule.Response.Status)
	case rule.Redirect != nil:
		e.setOutcome(rule.Redirect.Status, "%d: the rule redirects", rule.Redirect.Status)
	case rule.Forwards() && rule.Rewrite.Regex != nil && parentSegment.MatchString(e.rewrittenPath(route)):
		e.setOutcome(http.StatusForbidden, "403: the rewritten path %s has a dot segment", e.rewrittenPath(route))
	case rule.Forwards() && e.exceeds(rule.MaxRequestBytes) && e.isGRPC():
		e.setOutcome(http.StatusOK, "A gRPC error: the body is larger than the %d bytes of maxRequestBytes", rule.MaxRequestBytes)
	case rule.Forwards() && e.exceeds(rule.MaxRequestBytes):
		e.setOutcome(http.StatusRequestEntityTooLarge, "413: the body is larger than the %d bytes of maxRequestBytes", rule.MaxRequestBytes)
	case rule.Forwards():
		e.Backends = backendsOf(rule.Destinations)
		e.setOutcome(0, "Forwarded to %s", namesOf(e.Backends))
		if path := e.rewrittenPath(route); path != "" {
			e.Outcome += ", with the path " + path
		}
	case rule.GRPC:
		e.setOutcome(http.StatusOK, "gRPC status UNAVAILABLE. %s", why)
	default:
		e.setOutcome(http.StatusInternalServerError, "500. %s", why)
	}
}

func describeMatch(match *model.Match) string {
	parts := []string{"path " + describeText(match.Path)}
	if match.Method != "" {
		parts = append(parts, "method "+match.Method)
	}
	for _, field := range match.Headers {
		parts = append(parts, "header "+field.Name+" "+describeText(field.Text))
	}
	for _, field := range match.Queries {
		parts = append(parts, "query parameter "+field.Name+" "+describeText(field.Text))
	}
	return strings.Join(parts, ", ")
}

func policiesOf(sections []translate.AppliedSection) (policies []Policy) {
	for _, s := range sections {
		name := s.Policy.NamespacedName.String()
		if s.Policy.Kind != translate.KindTrafficPolicy {
			name = s.Policy.String()
		}
		policies = append(policies, Policy{Name: name, Section: s.Section})
	}
	return policies
}

func backendsOf(destinations []model.Destination) (backends []Backend) {
	var total float64
	for _, d := range destinations {
		total += float64(d.Weight)
	}
	for _, d := range destinations {
		backend := Backend{Percent: 100 * float64(d.Weight) / total}
		if d.Backend != nil {
			backend.Name = model.BackendName{ServicePort: d.Backend.Name.ServicePort}.String()
			backend.TLS = describeTLS(d.Backend.TLS)
			backend.ExternalName = d.Backend.ExternalName
		}
		backends = append(backends, backend)
	}
	return backends
}

func describeTLS(tls *model.Origination) string {
	switch {
	case tls == nil:
		return ""
	case len(tls.Pins) > 0:
		return "the certificate is pinned"
	case tls.SkipVerify:
		return "the certificate is not verified"
	}
	return "a BackendTLSPolicy verifies the certificate"
}

func namesOf(backends []Backend) string {
	if len(backends) == 1 {
		return backends[0].label()
	}
	var names []string
	for _, b := range backends {
		names = append(names, fmt.Sprintf("%s (%.3g%%)", cmp.Or(b.label(), "a missing backend, which fails"), b.Percent))
	}
	return strings.Join(names, ", ")
}
