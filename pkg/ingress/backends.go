package ingress

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/internal/servicebackend"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

var errNotListed = errors.New("the operator's flag --allowed-external-names does not list")

// verdictOn tells a backend that Gatehouse refuses from one that ingress-nginx cannot reach either.
func verdictOn(err error) nginx.Verdict {
	if errors.Is(err, errNotListed) {
		return nginx.Refused
	}
	return nginx.Ignored
}

// applyBackend gives the rule its backend and what goes with it, or else the status of a location without one.
func (t *translator) applyBackend(rule *model.Rule, s *server, l *location) {
	m := l.owner
	upstream := upstreamOf(&m.Proxy)
	if !reflect.DeepEqual(upstream, t.nginx.Upstream) {
		rule.Nginx.Upstream = &upstream
	}
	if l.backend == nil {
		rule.Response = &model.Response{Status: http.StatusNotFound}
		return
	}
	backend, err := t.backendOf(m, l.backend, m.access.backendTLS)
	if err != nil {
		m.note(BackendKey, verdictOn(err), "Its requests get 503, because %v", err)
	}
	rule.Nginx.RequestHeaders = requestHeaders(s, m)
	fallback := t.defaultBackendOf(m)
	if fallback != nil && !t.hasEndpoints(backend) {
		backend = fallback
		unavailable := model.TemplateHeader{Name: "x-code", Value: model.Literal("503")}
		rule.Nginx.RequestHeaders = slices.Concat(rule.Nginx.RequestHeaders, errorHeaders(l), []model.TemplateHeader{unavailable})
	}
	if len(m.ErrorStatuses) > 0 {
		rule.Nginx.Errors = &model.CustomErrors{Statuses: m.ErrorStatuses, Backend: fallback, Headers: errorHeaders(l)}
	}
	if backend == nil {
		rule.Response = &model.Response{Status: http.StatusServiceUnavailable}
		return
	}

	rule.Destinations = []model.Destination{{Backend: backend, Weight: 1}}
	if port := backend.Name.ServicePort; len(m.report.Backends) < maxReportedBackends && !slices.Contains(m.report.Backends, port) {
		m.report.Backends = append(m.report.Backends, port)
	}
	rule.IdleTimeout = &upstream.IdleTimeout
	if !upstream.BuffersBody {
		rule.MaxRequestBytes = upstream.MaxBodyBytes
	}
	rule.Mirrors = t.mirrorsOf(m)
	if t.settings.Brotli {
		rule.Encodings = append(rule.Encodings, "br")
	}
	if t.settings.Gzip {
		rule.Encodings = append(rule.Encodings, "gzip")
	}
	rule.Nginx.HashBy = m.Proxy.HashBy
	rule.Nginx.Affinity = affinityOf(l)
	rule.Nginx.CookiePath = m.Proxy.CookiePath
	rule.Nginx.CookieDomain = m.Proxy.CookieDomain
	if m.Proxy.RedirectFrom != nil && m.Proxy.RedirectTo != nil {
		rule.Nginx.Location = &model.Replacement{From: m.Proxy.RedirectFrom, To: m.Proxy.RedirectTo}
	}
}

func upstreamOf(proxy *nginx.Proxy) model.Upstream {
	upstream := model.Upstream{
		MaxBodyBytes: proxy.MaxBodyBytes,
		BuffersBody:  proxy.BuffersRequests && proxy.MaxBodyBytes > 0 && proxy.MaxBodyBytes <= model.MaxBufferedBody && !usesGRPC(proxy),
		ReadTimeout:  time.Duration(proxy.ReadSeconds) * time.Second,
	}
	if !slices.Contains(proxy.NextUpstream, "off") {
		// nginx takes 0 for no limit.
		upstream.Retries = cmp.Or(proxy.Tries, 10) - 1
		upstream.RetriesNonIdempotent = slices.Contains(proxy.NextUpstream, "non_idempotent")
		var conditions []string
		for _, condition := range proxy.NextUpstream {
			if status, err := strconv.ParseUint(strings.TrimPrefix(condition, "http_"), 10, 32); err == nil {
				upstream.RetryStatuses = append(upstream.RetryStatuses, uint32(status))
				conditions = append(conditions, "retriable-status-codes")
			} else if condition != "non_idempotent" {
				conditions = append(conditions, "reset")
			}
		}
		slices.Sort(conditions)
		upstream.RetryOn = strings.Join(slices.Compact(conditions), ",")
	}
	// It must outlast all the attempts, during which no byte passes.
	upstream.IdleTimeout = max(upstream.ReadTimeout*time.Duration(upstream.Retries+1), time.Duration(proxy.SendSeconds)*time.Second) + time.Second
	return upstream
}

func usesGRPC(proxy *nginx.Proxy) bool { return strings.HasPrefix(proxy.Protocol, "GRPC") }

// errorHeaders tell a default backend whose request it answers.
func errorHeaders(l *location) []model.TemplateHeader {
	headers := []model.TemplateHeader{{Name: "x-format", Value: nginx.MustTemplate("$http_accept")}}
	values := l.describe()
	for i, name := range []string{"x-namespace", "x-ingress-name", "x-service-name", "x-service-port"} {
		headers = append(headers, model.TemplateHeader{Name: name, Value: model.Literal(values[i])})
	}
	return headers
}

func affinityOf(l *location) *model.Affinity {
	given := l.owner.Affinity
	if !given.Enabled {
		return nil
	}
	affinity := &model.Affinity{Cookie: given.Cookie, ExpiresSeconds: int64(given.Expires), Secure: given.Secure, CoversCanary: !given.IgnoresCanary}
	add := func(present bool, attribute string) {
		if present {
			affinity.Attributes += "; " + attribute
		}
	}
	add(given.MaxAge > 0, fmt.Sprint("Max-Age=", given.MaxAge))
	add(given.Domain != "", "Domain="+given.Domain)
	add(true, "Path="+cmp.Or(given.Path, strings.ReplaceAll(nginx.EscapePath(l.path), ";", "%3B")))
	add(true, "HttpOnly")
	add(given.SameSite != "", "SameSite="+given.SameSite)
	return affinity
}

// backendSettings are what the Envoy clusters for one port of a Service can differ in. Each combination has its own.
type backendSettings struct {
	http2, clusterIP bool
	balancing        model.Balancing
	connectSeconds   uint32
	// tls describes origination, but stays the same when a certificate is renewed. It is empty without TLS.
	tls string
}

var defaultBackendSettings = backendSettings{balancing: model.RoundRobin, connectSeconds: 5}

// unverified is nginx's default for TLS towards a backend.
var unverified = &model.Origination{SkipVerify: true, OmitsServerName: true}

// backendOf resolves a backend with the Ingress's settings. verification may be nil.
func (t *translator) backendOf(m *member, ref *networkingv1.IngressBackend, verification *model.Origination) (*model.Backend, error) {
	if ref.Service == nil {
		return nil, errors.New("only a Service can be a backend")
	}
	settings := backendSettings{http2: usesGRPC(&m.Proxy), clusterIP: m.Proxy.ServiceUpstream, balancing: model.RoundRobin, connectSeconds: m.Proxy.ConnectSeconds}
	if m.Affinity.Enabled || m.Proxy.HashBy != nil {
		settings.balancing = model.ConsistentHash
	} else if m.Proxy.Balancing == "ewma" {
		settings.balancing = model.LeastRequest
	}
	var tls *model.Origination
	if strings.HasSuffix(m.Proxy.Protocol, "S") {
		tls = cmp.Or(verification, unverified)
		settings.tls = fmt.Sprint(verification != nil, m.BackendTLS)
	}
	return t.serviceBackend(types.NamespacedName{Namespace: m.Namespace, Name: ref.Service.Name}, ref.Service.Port, settings, tls)
}

// serviceBackend takes the Service's first port if wanted is empty.
func (t *translator) serviceBackend(
	name types.NamespacedName, wanted networkingv1.ServiceBackendPort, settings backendSettings, tls *model.Origination,
) (*model.Backend, error) {
	service := t.Objects.Service(name)
	if service == nil {
		return nil, fmt.Errorf("the Service %s does not exist", name)
	}
	external := translate.ExternalNameOf(service)
	if service.Spec.Type == corev1.ServiceTypeExternalName && !t.input.Options.ExternalNames.Allows(external) {
		return nil, fmt.Errorf("the Service %s has the externalName %.253s, which %w", name, external, errNotListed)
	}
	port, found := findPort(service, wanted)
	if !found {
		return nil, fmt.Errorf("the Service %s has no TCP port %s", name, cmp.Or(wanted.Name, fmt.Sprint(wanted.Number)))
	}
	backend := servicebackend.New(model.BackendName{ServicePort: model.ServicePort{Namespace: name.Namespace, Name: name.Name, Port: uint32(port.Port)}}, service, port)
	settings.clusterIP = settings.clusterIP && backend.Address.IsValid()
	return t.withSettings(backend, settings, tls), nil
}

// findPort also finds a port by the number of its target port, as ingress-nginx does.
func findPort(service *corev1.Service, wanted networkingv1.ServiceBackendPort) (corev1.ServicePort, bool) {
	if port, found := translate.FindPort(service, model.ServicePort{Port: uint32(wanted.Number)}); found {
		return port, true
	}
	for _, port := range service.Spec.Ports {
		isWanted := wanted == networkingv1.ServiceBackendPort{} || wanted.Name != "" && port.Name == wanted.Name || wanted.Number != 0 && port.TargetPort.IntVal == wanted.Number
		if isWanted && cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
			return port, true
		}
	}
	return corev1.ServicePort{}, false
}

// withSettings returns the one backend that has these settings. Its variant tells it from a Gateway's backend on the same instance.
func (t *translator) withSettings(backend *model.Backend, settings backendSettings, tls *model.Origination) *model.Backend {
	backend.Name.Variant = "ingress"
	if settings.clusterIP {
		backend.Name.Variant = model.ClusterIPVariant
	}
	if settings != defaultBackendSettings {
		backend.Name.Variant += fmt.Sprintf("-%.6x", sha256.Sum256(fmt.Append(nil, settings)))
	}
	if known := t.backends[backend.Name]; known != nil {
		return known
	}
	backend.Version = map[bool]model.HTTPVersion{false: model.HTTP1, true: model.HTTP2}[settings.http2]
	backend.PrefersNearby = false
	backend.TLS = tls
	backend.Tuning = model.Tuning{Balancing: settings.balancing, ConnectTimeout: time.Duration(settings.connectSeconds) * time.Second}
	t.backends[backend.Name] = backend
	return backend
}

// hasEndpoints is false for a nil backend.
func (t *translator) hasEndpoints(backend *model.Backend) bool {
	return backend != nil && t.Objects.HasEndpoints(types.NamespacedName{Namespace: backend.Name.Namespace, Name: backend.Name.Name}, int32(backend.Name.Port))
}

// defaultBackendOf returns the backend of the annotation default-backend, if that has endpoints.
func (t *translator) defaultBackendOf(m *member) *model.Backend {
	if m.DefaultBackend == "" {
		return nil
	}
	name := types.NamespacedName{Namespace: m.Namespace, Name: m.DefaultBackend}
	backend, err := t.serviceBackend(name, networkingv1.ServiceBackendPort{}, defaultBackendSettings, nil)
	if err != nil {
		m.note("default-backend", verdictOn(err), "It is ignored, because %v", err)
	}
	if !t.hasEndpoints(backend) {
		return nil
	}
	return backend
}
