package webhook

import (
	"errors"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// reviewMemory is what one review may take of the operator's memory. The limit of the proxies is a tenant's to choose.
const reviewMemory = 16 << 20

var errTooLarge = errors.New("the objects are too large to check")

func limitsFor(instance *v1alpha1.GatewayInstance) budget.Limits {
	return budget.Limits{Proxy: gatewayplan.ProxyMemoryLimit(instance), OperatorShare: reviewMemory}
}

// checkMemory fails if the translation may have refused objects that the operator has room for.
func checkMemory(estimate translate.MemoryEstimate) error {
	if estimate.OperatorDemand > reviewMemory {
		return errTooLarge
	}
	return nil
}
