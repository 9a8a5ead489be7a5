// Package ingress translates Ingresses into a model that behaves as ingress-nginx does. It is pure.
//
// Parse reads the annotations, and says which Secrets and ConfigMaps are needed. Translate then groups the paths by host as nginx
// groups locations by server, and turns each into a route.
package ingress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// Objects looks up what Ingresses refer to. A method returns nil for an object that does not exist.
type Objects interface {
	Service(types.NamespacedName) *corev1.Service
	Secret(types.NamespacedName) *corev1.Secret
	ConfigMap(types.NamespacedName) *corev1.ConfigMap
	// HasEndpoints is asked only about Services that have a canary or a default backend.
	HasEndpoints(service types.NamespacedName, port int32) bool
	// ServedKeyPair returns the key pair that the proxies last had from a Secret, or nil.
	ServedKeyPair(secret types.NamespacedName) *model.KeyPair
}

// Environment is what a translation needs besides the Ingresses.
type Environment struct {
	Objects Objects
	// SelfSigned is the default certificate of an instance that names none.
	SelfSigned *model.KeyPair
	Limits     budget.Limits
	Now        time.Time
}

// Result is the translation of one instance's Ingresses.
type Result struct {
	// Ports are 80 and 443.
	Ports  []model.Port
	Agents model.AgentNeeds
	// ServesAnyHost is true if an Ingress takes the requests for unknown hosts.
	ServesAnyHost bool
	// Reports has one entry for each Ingress, oldest first.
	Reports []*Report
	// Settings are the findings about the instance's ConfigMap and default certificate.
	Settings []nginx.Finding
	Memory   translate.MemoryEstimate

	secrets *secretCache
	costs   *budget.NginxCosts
}

// BackendKey is the key of a finding about a backend that cannot be reached.
const BackendKey = "backend"

// A Report says what has become of one Ingress.
type Report struct {
	Ingress *networkingv1.Ingress
	// Served is false if the proxies take none of its requests.
	Served   bool
	Findings []nginx.Finding
	// Backends are the first ports that its paths forward to.
	Backends []model.ServicePort
}

// maxReportedBackends limits the endpoints that the webhook and the plugin look up for one Ingress.
const maxReportedBackends = 200

// FailsRequests tells a finding that makes requests fail from one about something that is only ignored.
func FailsRequests(finding nginx.Finding) bool {
	return finding.Verdict == nginx.Closed || finding.Verdict == nginx.Refused || finding.Key == BackendKey
}

// A member is one Ingress during one translation.
type member struct {
	*parsedIngress
	report *Report
	// closed makes its paths fail. It also covers what Config.Closed cannot know, such as a missing Secret.
	closed bool
	// placeholder is true if the budget has refused it, and it is only there to keep its requests from other Ingresses.
	placeholder bool
	// omitted is true if it is too large even for a placeholder.
	omitted bool
	access  *access
	// searches is nil until a host needs a certificate.
	searches map[string]*certificateSearch
}

// refused reports whether the Ingress is too large to be served.
func (m *member) refused() bool { return m.placeholder || m.omitted }

// maxFindingsPerKey keeps an Ingress with thousands of faulty paths from slowing every translation.
const maxFindingsPerKey = 20

func (m *member) note(key string, verdict nginx.Verdict, format string, args ...any) {
	finding := nginx.Finding{Key: key, Verdict: verdict, Message: fmt.Sprintf(format, args...)}
	m.report.Findings = slices.DeleteFunc(m.report.Findings, func(f nginx.Finding) bool { return f == finding || f.Key == key && !f.NeedsAttention() })
	alike := 0
	for _, other := range m.report.Findings {
		if other.Key == key && other.Verdict == verdict {
			alike++
		}
	}
	if alike < maxFindingsPerKey {
		m.report.Findings = append(m.report.Findings, finding)
	}
}

// A translator holds the state of one attempt to translate.
type translator struct {
	*Parsed
	Environment
	secrets  *secretCache
	members  []*member
	servers  map[string]*server
	backends map[model.BackendName]*model.Backend
	nginx    *model.NginxSettings
	// instance collects the findings about the instance's own settings.
	instance *member
}

func (t *translator) isWaived(m *member, key string) bool {
	return slices.Contains(t.input.Options.waivedIn(m.Namespace), key)
}

// close makes an Ingress's paths fail because of an annotation, unless that is waived.
func (t *translator) close(m *member, key string, cause error) (closed bool) {
	if t.isWaived(m, key) {
		m.note(key, nginx.Unsupported, "It is waived, and so ignored, although %v", cause)
		return false
	}
	m.closed = true
	m.note(key, nginx.Closed, "The affected paths respond with an error, because %v", cause)
	return true
}

// Translate returns the model of the Ingresses. previous may be nil.
func Translate(parsed *Parsed, environment Environment, previous *Result) *Result {
	previous = cmp.Or(previous, &Result{})
	result := &Result{secrets: previous.secrets.next(), costs: previous.costs.Next()}
	refusals := refuseOversizedNamespaces(parsed, environment.Limits)
	t := newTranslator(parsed, environment, result.secrets, refusals)
	built := t.build()
	// Another Ingress can take over the paths and hosts of a refused one, and then costs more than it did.
	for round := 0; ; round++ {
		memory, refusedMore := t.selectWithinBudget(built, result.costs, refusals, round > 0)
		result.Memory.Cost = memory.Cost
		result.Memory.OperatorDemand = max(result.Memory.OperatorDemand, memory.OperatorDemand)
		if !refusedMore {
			break
		}
		t = newTranslator(parsed, environment, result.secrets, refusals)
		built = t.build()
	}

	result.secrets.previous = nil
	result.Ports = built.ports()
	result.ServesAnyHost = len(t.servers[model.AnyHost].members) > 0
	result.Settings = t.instance.report.Findings
	for _, m := range t.members {
		result.Reports = append(result.Reports, m.report)
		result.Agents.Authenticates = result.Agents.Authenticates || m.access != nil && m.access.basic != nil
	}
	return result
}

func newTranslator(parsed *Parsed, environment Environment, secrets *secretCache, refusals map[*parsedIngress]refusal) *translator {
	t := &translator{Parsed: parsed, Environment: environment, secrets: secrets, backends: map[model.BackendName]*model.Backend{}}
	t.instance = &member{
		parsedIngress: &parsedIngress{
			Ingress:     &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: parsed.input.Instance.Namespace}},
			Config:      &parsed.settings.Defaults,
			expressions: &expressionCache{},
		},
		report: &Report{Findings: slices.Clone(parsed.settings.Findings)},
	}
	for _, ingress := range parsed.ingresses {
		report := &Report{Ingress: ingress.Ingress, Served: !ingress.Dropped, Findings: slices.Clone(ingress.Findings)}
		m := &member{parsedIngress: ingress, report: report, closed: ingress.Closed}
		if refused, found := refusals[ingress]; found {
			m.note("size", nginx.Refused, "%s", refused.message)
			m.placeholder = refused.keepsPlaceholder
			m.omitted = !refused.keepsPlaceholder
			m.closed = true
			report.Served = false
		}
		if countPaths(ingress.Ingress) > maxPaths {
			m.note("spec.rules", nginx.Refused, "It has more than %d paths and hosts. Split it", maxPaths)
			m.omitted = true
			report.Served = false
		}
		t.members = append(t.members, m)
	}
	return t
}

func countPaths(ingress *networkingv1.Ingress) (count int) {
	for _, rule := range ingress.Spec.Rules {
		count += max(len(pathsOf(rule)), 1)
	}
	return count
}

func pathsOf(rule networkingv1.IngressRule) []networkingv1.HTTPIngressPath {
	if rule.HTTP == nil {
		return nil
	}
	return rule.HTTP.Paths
}

// build translates every member that is served.
func (t *translator) build() *assembly {
	t.nginx = t.nginxSettings()
	t.collectServers()
	names := slices.Sorted(maps.Keys(t.servers))
	for _, name := range names {
		t.applyHostAnnotations(t.servers[name])
	}
	for _, m := range t.members {
		if m.refused() && m.RestrictsAccess() {
			t.closeNamespaceOnHosts(m)
		}
		if m.report.Served && !m.closed && !m.Canary.Enabled {
			m.access = t.resolveAccess(m)
		}
	}
	a := t.newAssembly()
	for _, name := range names {
		t.addServer(a, t.servers[name])
	}
	return a
}

func (t *translator) nginxSettings() *model.NginxSettings {
	s := t.settings
	settings := &model.NginxSettings{
		ForwardedHeaders: s.ForwardedHeaders,
		FullForwardedFor: s.FullForwardedFor && s.ForwardedHeaders,
		HSTS:             s.StrictTransportSecurity(),
		RedirectStatus:   s.RedirectStatus,
		LimitStatus:      s.LimitStatus,
		KeepServerHeader: s.KeepServerHeader,
		RequestHeaders:   t.optionalHeaders(t.instance, "proxy-set-headers", s.RequestHeaders),
		Upstream:         upstreamOf(&s.Defaults.Proxy),
	}
	for _, name := range s.HiddenHeaders {
		settings.ResponseEdits = append(settings.ResponseEdits, nginx.SetHeader(name, nil))
	}
	for _, header := range t.optionalHeaders(t.instance, "add-headers", s.ResponseHeaders) {
		settings.ResponseEdits = append(settings.ResponseEdits, nginx.SetHeader(header.Name, header.Value))
	}
	return settings
}
