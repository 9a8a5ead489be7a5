package gatewayapi

import (
	"bytes"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
)

// oldFields holds what the experimental CRDs of earlier releases had in other places, for an object or a list.
type oldFields struct {
	Items []oldFields `json:"items"`
	Spec  struct {
		// A Gateway had these two until release 1.3.
		BackendTLS *gatewayv1.GatewayBackendTLS `json:"backendTLS"`
		Listeners  []struct {
			TLS struct {
				FrontendValidation json.RawMessage `json:"frontendValidation"`
			} `json:"tls"`
		} `json:"listeners"`
		// A BackendTLSPolicy had this in v1alpha2.
		TargetRef *gatewayv1.LocalPolicyTargetReferenceWithSectionName `json:"targetRef"`
	} `json:"spec"`
}

// convertOldFields completes a decoded object with the fields of its JSON that decoding has dropped.
func convertOldFields(object runtime.Object, data []byte) error {
	switch o := object.(type) {
	case *gatewayv1.Gateway:
		return withOldFields(data, func(old oldFields) { convertGateway(o, old) })
	case *gatewayv1.BackendTLSPolicy:
		return withOldFields(data, func(old oldFields) { convertPolicy(o, old) })
	case *gatewayv1.GatewayList:
		return withOldItems(data, o.Items, convertGateway)
	case *gatewayv1.BackendTLSPolicyList:
		return withOldItems(data, o.Items, convertPolicy)
	}
	return nil
}

// withOldFields decodes the data again only if it may have one of the fields.
func withOldFields(data []byte, convert func(oldFields)) error {
	has := func(field string) bool { return bytes.Contains(data, []byte(`"`+field+`"`)) }
	if !has("frontendValidation") && !has("backendTLS") && !has("targetRef") {
		return nil
	}
	var old oldFields
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	convert(old)
	return nil
}

func withOldItems[T any](data []byte, items []T, convert func(*T, oldFields)) error {
	return withOldFields(data, func(old oldFields) {
		for i := range items {
			convert(&items[i], old.Items[i])
		}
	})
}

func convertGateway(gateway *gatewayv1.Gateway, old oldFields) {
	if old.Spec.BackendTLS != nil {
		gateway.Spec.TLS = &gatewayv1.GatewayTLSConfig{Backend: old.Spec.BackendTLS}
	}
	// The field's successor applies to a whole port, so it cannot stand in for this one.
	for i, listener := range old.Spec.Listeners {
		if listener.TLS.FrontendValidation != nil {
			gateway.Spec.Listeners[i].TLS.Options = map[gatewayv1.AnnotationKey]gatewayv1.AnnotationValue{translate.OptionUnreadField: "tls.frontendValidation"}
		}
	}
}

// convertPolicy keeps only the target. A policy without a validation is invalid, so requests to its target fail.
func convertPolicy(policy *gatewayv1.BackendTLSPolicy, old oldFields) {
	if old.Spec.TargetRef != nil {
		policy.Spec.TargetRefs = append(policy.Spec.TargetRefs, *old.Spec.TargetRef)
	}
}
