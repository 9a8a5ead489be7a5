package ingress

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"gatehouse.dev/gatehouse/pkg/internal/dnscache"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// This file resolves the URLs in annotations. A proxy can reach more than a tenant may, so it is never given an address as it is.

// serviceHost matches the DNS names of a Service, from the shortest to the fully qualified one. The Kubernetes cluster's domain is not
// known, so only those that cannot be public count.
var serviceHost = regexp.MustCompile(`^([a-z][-a-z0-9]*)(?:\.([-a-z0-9]+)(\.svc(?:\.(?:[-a-z0-9]+\.)*(?:local|internal))?)?)?$`)

// backendAt returns the backend for a Service, or for a host that the platform team has listed.
func (t *translator) backendAt(from *member, target nginx.URL) (*model.Backend, error) {
	settings := defaultBackendSettings
	var tls *model.Origination
	address, err := netip.ParseAddr(target.Host)
	isAddress := err == nil
	if target.TLS {
		// ingress-nginx does not verify these servers either.
		tls = &model.Origination{SkipVerify: true, ServerName: target.Host, OmitsServerName: isAddress}
		settings.tls = target.Host
	}

	allowed := t.input.Options.AllowedHosts
	backend := &model.Backend{Name: model.BackendName{ServicePort: model.ServicePort{Name: target.Host, Port: target.Port}}}
	switch {
	case isAddress && slices.Contains(allowed, target.Host) && dnscache.MayDial(address):
		backend.Address = netip.AddrPortFrom(address, uint16(target.Port))
		return t.withSettings(backend, settings, tls), nil
	case !isAddress && translate.ExternalNames(allowed).Allows(target.Host) && len(validation.IsDNS1123Subdomain(target.Host)) == 0:
		backend.ExternalName = target.Host
		return t.withSettings(backend, settings, tls), nil
	}
	if match := serviceHost.FindStringSubmatch(target.Host); match != nil {
		name := types.NamespacedName{Namespace: cmp.Or(match[2], from.Namespace), Name: match[1]}
		// Without ".svc", a name such as shop.dev could be a public one, which the namespace dev must not be able to take.
		if match[3] != "" || name.Namespace == from.Namespace && t.Objects.Service(name) != nil {
			backend, err = t.serviceBackend(name, networkingv1.ServiceBackendPort{Number: int32(target.Port)}, settings, tls)
			if err != nil && name.Namespace != from.Namespace {
				// The cause would tell the tenant about the other namespace's Service.
				err = fmt.Errorf("the Service %s does not exist, lacks the port %d, or has an externalName that is not allowed", name, target.Port)
			}
			return backend, err
		}
	}
	return nil, fmt.Errorf("%.253s is neither a Service, written as NAME.NAMESPACE.svc, nor in the operator's flag --ingress-allowed-hosts", target.Host)
}

// backendServing returns the backend that a request for one of this instance's own hosts would reach. ingress-nginx would send
// the request to itself, so this works only for a path that adds no checks and no rewrite. Any tenant can add a path, so it must
// also be in the namespace of from.
func (t *translator) backendServing(from *member, s *server, target nginx.URL) (*model.Backend, error) {
	path, _, _ := strings.Cut(target.Path[0].Text, "?")
	var best *location
	for _, l := range s.locations {
		matches := l.path == path || !l.exact && strings.HasPrefix(path, strings.TrimSuffix(l.path, "/")+"/")
		if matches && (best == nil || l.exact || !best.exact && len(l.path) > len(best.path)) {
			best = l
		}
	}
	if best == nil || best.backend == nil {
		return nil, fmt.Errorf("no Ingress has a literal path for %.100s on %s", path, s.name)
	}
	m := best.owner
	if m.Namespace != from.Namespace {
		return nil, fmt.Errorf("the path %.100s on %s belongs to another namespace. Name its Service in the URL, or list the host in --ingress-allowed-hosts", path, s.name)
	}
	if m.RestrictsAccess() || m.placeholder || m.RewriteTarget != "" || m.BackendTLS.Secret != "" || s.snippet != nil && s.snippet.HasAddressRules {
		return nil, fmt.Errorf("the path %.100s on %s is itself restricted or rewritten. Name its Service in the URL", path, s.name)
	}
	return t.backendOf(m, best.backend, nil)
}

func (t *translator) mirrorsOf(m *member) []model.Mirror {
	if m.MirrorTarget == "" {
		return nil
	}
	target, err := nginx.ParseURL(m.MirrorTarget)
	var backend *model.Backend
	if err == nil {
		backend, err = t.backendAt(m, target)
	}
	if err != nil {
		m.note("mirror-target", nginx.Unsupported, "Nothing is mirrored, because %v", err)
		return nil
	}
	return []model.Mirror{{Backend: backend, PerMillion: 1_000_000, Host: cmp.Or(m.MirrorHost, target.Host)}}
}
