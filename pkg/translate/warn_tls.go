package translate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file finds what makes a TLS handshake fail, with a client or with a backend.

// AnnotationPlaceholder marks a Secret that stands for one which cannot be read. Its certificate is not compared with host names.
const AnnotationPlaceholder = "gatehouse.dev/placeholder"

// maxListedNames limits the names of a certificate that a message lists.
const maxListedNames = 5

// CertificateNames are the DNS names of a listener's certificates, sorted and in lower case. They are nil if they are not known.
type CertificateNames []string

// Covers reports whether a client accepts the certificates for a host name. A wildcard in a certificate stands for one label.
func (names CertificateNames) Covers(host string) bool {
	has := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found
	}
	_, domain, _ := strings.Cut(host, ".")
	return names == nil || host == model.AnyHost || has(host) || has("*."+domain)
}

func (names CertificateNames) String() string {
	switch {
	case len(names) == 0:
		return "no DNS name"
	case len(names) > maxListedNames:
		return strings.Join(names[:maxListedNames], ", ") + " and more"
	}
	return joinWords(names, "and")
}

// listenerName identifies a listener from one translation to the next.
type listenerName struct {
	parent Ref
	name   gatewayv1.SectionName
}

type namesOfKeyPairs struct {
	pairs []*model.KeyPair
	names CertificateNames
}

// namesOf sorts the names only when the listener's key pairs change, because a certificate can have thousands.
func (r *certificateResolver) namesOf(l *listener, certificates []certificate) CertificateNames {
	if len(certificates) == 0 || slices.ContainsFunc(certificates, func(c certificate) bool { return c.placeholder }) {
		return nil
	}
	key := listenerName{parent: l.parent.ref, name: l.Name}
	known := r.previous.names[key]
	if !slices.Equal(known.pairs, l.tls.KeyPairs) {
		known = namesOfKeyPairs{pairs: l.tls.KeyPairs, names: namesOfCertificates(certificates)}
	}
	r.current.names[key] = known
	return known.names
}

func namesOfCertificates(certificates []certificate) CertificateNames {
	names := CertificateNames{}
	for _, c := range certificates {
		for _, name := range c.names {
			names = append(names, strings.ToLower(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (l *listener) certificateMismatch() *problem {
	if l.certificateNames.Covers(l.host) {
		return nil
	}
	return problemf(v1alpha1.ReasonHostnameNotCovered,
		"The listener's certificate does not cover %s, so clients refuse it. It has %s", l.host, l.certificateNames)
}

// certificateMismatch does not list the certificate's names, which can be those of other namespaces.
func (a *attachedRoute) certificateMismatch(l *listener) *problem {
	for _, host := range a.hosts {
		if !l.certificateNames.Covers(host) && l.onPort.owner(host) == l {
			return problemf(v1alpha1.ReasonHostnameNotCovered, "The certificate of listener %s does not cover %s, so clients refuse it", l.Name, host)
		}
	}
	return nil
}

var tlsProtocols = []string{"https", "wss", "kubernetes.io/wss", "grpcs", "tls"}

// tlsMarkOf returns what marks the port as using TLS, or the empty string. As in Istio, appProtocol outranks the name.
func tlsMarkOf(port corev1.ServicePort) string {
	protocol := ptr.Deref(port.AppProtocol, "")
	switch {
	case slices.Contains(tlsProtocols, strings.ToLower(protocol)):
		return "the appProtocol " + protocol
	case protocol == "" && (port.Name == "https" || strings.HasPrefix(port.Name, "https-")):
		return "the name " + port.Name
	}
	return ""
}

// cleartext reports a backend that is marked as using TLS, and that no policy makes the proxies use it with.
func (a *attachedRoute) cleartext(l *listener) *problem {
	// On other listeners, the client's own TLS reaches the backend.
	if len(a.route.tlsMarks) == 0 || !l.isHTTP() && !terminatesTLS(&l.Listener) {
		return nil
	}
	var destinations []model.Destination
	if a.stream != nil {
		destinations = a.stream.destinations
	}
	for _, match := range a.matches {
		destinations = append(destinations, match.Rule.Destinations...)
	}
	for _, d := range destinations {
		if d.Backend == nil || d.Backend.TLS != nil {
			continue
		}
		if port := d.Backend.Name.ServicePort; a.route.tlsMarks[port] != "" {
			return problemf(v1alpha1.ReasonCleartext, "Port %d of Service %s/%s has %s, but gets cleartext. Add a BackendTLSPolicy for it",
				port.Port, port.Namespace, port.Name, a.route.tlsMarks[port])
		}
	}
	return nil
}
