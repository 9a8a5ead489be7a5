package translate

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

const caKey = "ca.crt"

// authorities is what references to CA certificates come to: the good ones, and the first problem.
type authorities struct {
	pem     string
	grants  []model.Grant
	problem *problem
}

func (t *translation) authorities(from Ref, refs []gatewayv1.ObjectReference, wrongKind string) (a authorities) {
	for _, ref := range refs {
		to := resolve(from.Namespace, ref.Group, "", ref.Kind, ref.Namespace, ref.Name)
		grants, p := t.permit(from, to)
		if to.Kind != KindConfigMap && to.Kind != KindSecret {
			p = problemf(wrongKind, "%s is neither a ConfigMap nor a Secret", to)
		}
		var pem string
		if p == nil {
			pem, p = t.bundle(to)
		}
		if a.problem = cmp.Or(a.problem, p); p == nil {
			a.pem, a.grants = a.pem+pem, append(a.grants, grants...)
		}
	}
	return a
}

func (t *translation) bundle(ref Ref) (string, *problem) {
	var holder metav1.Object
	var text func() []byte
	if ref.Kind == KindSecret {
		if secret := t.input.Secrets[ref.NamespacedName]; secret != nil {
			holder, text = secret, func() []byte { return secret.Data[caKey] }
		}
	} else if configMap := t.input.ConfigMaps[ref.NamespacedName]; configMap != nil {
		holder, text = configMap, func() []byte { return append([]byte(configMap.Data[caKey]), configMap.BinaryData[caKey]...) }
	}
	if holder == nil {
		return "", problemf(gatewayv1.ListenerReasonInvalidCACertificateRef, "%s does not exist", ref)
	}
	bundle := t.bundles.get(holder, func() parsedBundle { return parseBundle(text()) })
	if bundle.err != nil {
		return "", problemf(gatewayv1.ListenerReasonInvalidCACertificateRef, "%s: %s %v", ref, caKey, bundle.err)
	}
	return bundle.pem, nil
}

// validateClients fails closed: with no CA to check them against, the listener takes no client.
func (t *translation) validateClients(l *listener) {
	if t.spec.TLS == nil || t.spec.TLS.Frontend == nil {
		return
	}
	frontend := t.spec.TLS.Frontend
	validation := frontend.Default.Validation
	if i := slices.IndexFunc(frontend.PerPort, func(c gatewayv1.TLSPortConfig) bool { return c.Port == l.Port }); i >= 0 {
		validation = frontend.PerPort[i].TLS.Validation
	}
	if validation == nil {
		return
	}
	a := t.authorities(t.gateway.ref, validation.CACertificateRefs, string(gatewayv1.ListenerReasonInvalidCACertificateKind))
	l.unresolved = cmp.Or(l.unresolved, a.problem)
	if a.pem == "" {
		l.rejected = cmp.Or(l.rejected, problemf(gatewayv1.ListenerReasonNoValidCACertificate, "There is no valid CA certificate to check clients against"))
		return
	}
	l.tls.ClientCA = &model.ClientCA{PEM: a.pem, Optional: validation.Mode == gatewayv1.AllowInsecureFallback}
	l.grants, t.insecure = append(l.grants, a.grants...), t.insecure || l.tls.ClientCA.Optional
}
