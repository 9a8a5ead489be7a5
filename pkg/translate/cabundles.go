package translate

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/internal/keypairs"
	"gatehouse.dev/gatehouse/pkg/model"
)

// CABundleKey is the key of the CA bundle in a Secret or a ConfigMap.
const CABundleKey = "ca.crt"

// maxJoinedMiB limits the copies that one namespace's lists of CA bundles take, because they are made before the memory budget applies.
// Proxies need ten times as much to use them, which is more than their default budget.
const maxJoinedMiB = 64

// caBundle is a resolved list of caCertificateRefs: the certificates of the valid references, and the first problem.
type caBundle struct {
	pem        string
	grants     []model.Grant
	unresolved *problem
}

func (r *certificateResolver) caBundle(from Ref, refs []gatewayv1.ObjectReference, wrongKindReason string) caBundle {
	var bundle caBundle
	var valid []Ref
	var parts []string
	for _, ref := range refs {
		target := resolve(from.Namespace, ref.Group, "", ref.Kind, ref.Namespace, ref.Name)
		grants, unresolved := r.grants.check(from, target)
		if target.Kind != KindConfigMap && target.Kind != KindSecret {
			unresolved = problemf(wrongKindReason, "%s is neither a ConfigMap nor a Secret", target)
		}
		var pem string
		if unresolved == nil {
			pem, unresolved = r.caCertificates(target)
		}
		if unresolved != nil {
			bundle.unresolved = cmp.Or(bundle.unresolved, unresolved)
			continue
		}
		valid = append(valid, target)
		parts = append(parts, pem)
		bundle.grants = append(bundle.grants, grants...)
	}
	// Many policies and listeners can have the same references, each to a megabyte of certificates.
	bundle.pem = cached(r.joined, nil, fmt.Sprintf("%q %q", from.Namespace, valid), func() string { return r.join(from.Namespace, parts) })
	if bundle.pem == "" && len(parts) > 0 {
		return caBundle{unresolved: problemf(gatewayv1.ListenerReasonInvalidCACertificateRef,
			"The CA certificates are not used, because the different lists of caCertificateRefs in namespace %s add up to more than %d MiB. "+
				"Use the same list in more places, or refer to a single bundle", from.Namespace, maxJoinedMiB)}
	}
	return bundle
}

// join returns nothing if the namespace has no room for the copy. A single part needs no copy.
func (r *certificateResolver) join(namespace string, parts []string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	total := r.joinedBytes[namespace]
	for _, part := range parts {
		total += len(part)
	}
	if total > maxJoinedMiB<<20 {
		return ""
	}
	r.joinedBytes[namespace] = total
	return strings.Join(parts, "")
}

// caCertificates returns the PEM certificates of one Secret or ConfigMap.
func (r *certificateResolver) caCertificates(ref Ref) (string, *problem) {
	secret := r.secrets[ref.NamespacedName]
	configMap := r.configMaps[ref.NamespacedName]
	err := CheckRead(ref, configMap)
	if ref.Kind == KindSecret {
		err = CheckRead(ref, secret)
	}
	if err != nil {
		return "", problemf(gatewayv1.ListenerReasonInvalidCACertificateRef, "%v", err)
	}
	var parsed keypairs.Bundle
	if ref.Kind == KindSecret {
		parsed = r.parseBundleOnce(secret, func() []byte { return secret.Data[CABundleKey] })
	} else {
		parsed = r.parseBundleOnce(configMap, func() []byte {
			return append([]byte(configMap.Data[CABundleKey]), configMap.BinaryData[CABundleKey]...)
		})
	}
	if parsed.Err != nil {
		return "", problemf(gatewayv1.ListenerReasonInvalidCACertificateRef, "%s: %s %v", ref, CABundleKey, parsed.Err)
	}
	return parsed.PEM, nil
}

func (r *certificateResolver) parseBundleOnce(object metav1.Object, data func() []byte) keypairs.Bundle {
	return cached(r.current.bundles, r.previous.bundles, object, func() keypairs.Bundle { return keypairs.ParseBundle(data()) })
}
