package informers

import (
	"net/netip"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/internal/dnscache"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// externalNameInterval is the time between lookups of the name of an ExternalName Service.
const externalNameInterval = 5 * time.Second

// ResolveExternalNames makes Addresses resolve the ExternalName Services that have an allowed name, until Run returns.
// changed is called when a Service's addresses may have changed. It must be called before Run.
func (r *Routing) ResolveExternalNames(allowed translate.ExternalNames, resolver dnscache.Resolver, changed func(service types.NamespacedName)) {
	r.allowedNames = allowed
	r.names = dnscache.New(dnscache.Config{
		Resolver: resolver,
		Interval: externalNameInterval,
		OnChange: func(name string) {
			changed(types.NamespacedName{Name: strings.TrimSuffix(name, ".")})
			for _, service := range r.Services.ByReference(externalNameRef(strings.TrimSuffix(name, "."))) {
				changed(types.NamespacedName{Namespace: service.Namespace, Name: service.Name})
			}
		},
		OnProblem: func(name string, err error) {
			klog.Background().Info("The name of an ExternalName Service has a problem", "name", name, "err", err)
		},
	})
}

// externalAddresses checks the name again, because a held configuration may be older than the Service or the flag.
func (r *Routing) externalAddresses(service *corev1.Service, port model.ServicePort) (addresses []netip.AddrPort, known bool) {
	name := translate.ExternalNameOf(service)
	if _, found := translate.FindPort(service, port); !found || !r.allowedNames.Allows(name) {
		return nil, true
	}
	// The trailing dot keeps the pod's search domains from being tried.
	return r.names.Get(name+".", uint16(port.Port))
}

// hostAddresses resolves a host outside the Kubernetes cluster. An IP address is already in the configuration.
func (r *Routing) hostAddresses(host model.ServicePort) (addresses []netip.AddrPort, known bool) {
	if _, err := netip.ParseAddr(host.Name); err == nil || r.names == nil {
		return nil, false
	}
	return r.names.Get(host.Name+".", uint16(host.Port))
}

func externalNameRef(name string) translate.Ref {
	return translate.Ref{Kind: translate.Kind(corev1.ServiceTypeExternalName), NamespacedName: types.NamespacedName{Name: name}}
}

func externalNameOfService(service *corev1.Service) []translate.Ref {
	if name := translate.ExternalNameOf(service); name != "" {
		return []translate.Ref{externalNameRef(name)}
	}
	return nil
}
