package translate

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// resolveListenerTLS gives each listener that terminates TLS its key pairs and the CA bundle for client certificates.
func resolveListenerTLS(listeners []*listener, gateway *gatewayv1.Gateway, certificates *certificateResolver) {
	for _, l := range listeners {
		if !terminatesTLS(&l.Listener) {
			continue
		}
		l.resolveKeyPairs(certificates)
		if validation := frontendValidation(gateway, l.Port); validation != nil {
			wrongKind := string(gatewayv1.ListenerReasonInvalidCACertificateKind)
			l.setClientCA(certificates.caBundle(NewRef(KindGateway, gateway), validation.CACertificateRefs, wrongKind), validation.Mode)
		}
	}
}

func (l *listener) resolveKeyPairs(certificates *certificateResolver) {
	l.tls = &model.Termination{}
	var unresolved *problem
	var served []certificate
	for _, ref := range ptr.Deref(l.TLS, gatewayv1.ListenerTLSConfig{}).CertificateRefs {
		c := certificates.certificate(l.parent.ref, ref, string(gatewayv1.ListenerReasonInvalidCertificateRef))
		unresolved = cmp.Or(unresolved, c.unresolved)
		l.expiring = cmp.Or(l.expiring, c.expiring)
		if c.pair != nil && !slices.ContainsFunc(l.tls.KeyPairs, func(other *model.KeyPair) bool { return other.Name == c.pair.Name }) {
			l.tls.KeyPairs = append(l.tls.KeyPairs, c.pair)
			l.grants = append(l.grants, c.grants...)
			served = append(served, c)
		}
	}
	l.certificateNames = certificates.namesOf(l, served)
	if len(l.tls.KeyPairs) == 0 {
		unresolved = cmp.Or(unresolved, problemf(gatewayv1.ListenerReasonInvalidCertificateRef, "The listener needs tls.certificateRefs"))
		l.unusable = unresolved
	}
	l.unresolved = cmp.Or(unresolved, l.unresolved)
}

// setClientCA fails closed: without a valid CA certificate, the listener accepts no client.
func (l *listener) setClientCA(bundle caBundle, mode gatewayv1.FrontendValidationModeType) {
	l.unresolved = cmp.Or(l.unresolved, bundle.unresolved)
	if bundle.pem == "" {
		l.rejected = cmp.Or(l.rejected, problemf(gatewayv1.ListenerReasonNoValidCACertificate,
			"There is no valid CA certificate for verifying client certificates"))
		return
	}
	l.tls.ClientCA = &model.ClientCA{PEM: bundle.pem, Optional: mode == gatewayv1.AllowInsecureFallback}
	l.grants = append(l.grants, bundle.grants...)
}
