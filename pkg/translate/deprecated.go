package translate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Verdict is one Gateway's part of the status of a route or a policy.
//
// Deprecated: Use ObjectStatus.
type Verdict = ObjectStatus

// ParentVerdict is the status for one parent of a route, or for one ancestor of a policy.
//
// Deprecated: Use ParentStatus.
type ParentVerdict = ParentStatus

// Translator translates one Gateway repeatedly. Its zero value is ready to use.
//
// Deprecated: Use Translate, and pass it the previous Result.
type Translator struct {
	previous *Result
}

// Gateway translates the Gateway.
//
// Deprecated: Use Load and Translate.
func (tr *Translator) Gateway(gateway *gatewayv1.Gateway, objects Objects, now time.Time) *Result {
	tr.previous = Translate(Load(gateway, nil, objects), tr.previous, now)
	return tr.previous
}

// KeepRoutes does nothing.
//
// Deprecated: Translate finds out by itself which routes are unchanged.
func (tr *Translator) KeepRoutes() {}

// ServicePort finds a Service's TCP port by its number.
//
// Deprecated: Use FindPort.
func ServicePort(service *corev1.Service, number int32) (corev1.ServicePort, bool) {
	return FindPort(service, model.ServicePort{Port: uint32(number)})
}
