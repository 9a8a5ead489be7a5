package gateway

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// maxAddresses is the limit of a Gateway's status.
const maxAddresses = 16

func newProgrammed(status metav1.ConditionStatus, reason gatewayv1.GatewayConditionReason, message string) metav1.Condition {
	return metav1.Condition{Type: string(gatewayv1.GatewayConditionProgrammed), Status: status, Reason: string(reason), Message: message}
}

func notProgrammed(reason gatewayv1.GatewayConditionReason, format string, args ...any) metav1.Condition {
	return newProgrammed(metav1.ConditionFalse, reason, fmt.Sprintf(format, args...))
}

func isPending(programmed metav1.Condition) bool {
	return programmed.Reason == string(gatewayv1.GatewayReasonPending)
}

// programmedCondition says whether the Gateway's latest translation is served, and at which addresses.
func programmedCondition(entry gatewayEntry) (metav1.Condition, []gatewayv1.GatewayStatusAddress) {
	result := entry.result
	switch {
	case result.held():
		return notProgrammed(gatewayv1.GatewayReasonPending, "Changes are held back: %s", result.source.Problem), nil
	case result.instance == "":
		return notProgrammed(gatewayv1.GatewayReasonInvalid, "The Gateway has no proxies"), nil
	case result.createErr != nil:
		return notProgrammed(gatewayv1.GatewayReasonNoResources, "Retrying after an error in %v", result.createErr), nil
	}

	var available []proxyconfig.Address
	if entry.state != nil {
		available = entry.state.Addresses
	}
	addresses, missing := statusAddresses(available, result.translation.Addresses)
	if !entry.isCurrent() {
		return notProgrammed(gatewayv1.GatewayReasonPending, "Waiting for GatewayInstance %s", result.instance), addresses
	}
	programmed := conditionOfState(result.instance, *entry.state)
	switch {
	case programmed.Status != metav1.ConditionTrue:
	case len(missing) > 0:
		programmed = notProgrammed(gatewayv1.GatewayReasonAddressNotUsable,
			"Service %s does not have %s: an address must be in the operator's --gateway-address-ranges, or be granted by a load balancer",
			result.instance, strings.Join(missing, ", "))
	case len(addresses) == 0:
		programmed = notProgrammed(gatewayv1.GatewayReasonAddressNotAssigned,
			"Service %[1]s waits for a load balancer. If the cluster has none, change spec.service.type of GatewayInstance %[1]s", result.instance)
	}
	return programmed, addresses
}

func messagePrefix(instance string) string { return "GatewayInstance " + instance + ": " }

// conditionOfState puts an instance's state in Gateway API's terms.
func conditionOfState(instance string, state proxyconfig.State) metav1.Condition {
	prefix := messagePrefix(instance)
	if state.Phase == proxyconfig.Applied {
		// The message has no count, or each change of scale would write the status of the Gateway and of every ListenerSet.
		return newProgrammed(metav1.ConditionTrue, gatewayv1.GatewayReasonProgrammed, prefix+"Every ready proxy has acknowledged the current configuration")
	}
	switch state.Reason {
	case proxyconfig.ReasonServiceNotApplied, proxyconfig.ReasonInvalid:
		return newProgrammed(metav1.ConditionFalse, gatewayv1.GatewayReasonNoResources, prefix+state.Message)
	case proxyconfig.ReasonRejected:
		return newProgrammed(metav1.ConditionFalse, gatewayv1.GatewayReasonInvalid, prefix+state.Message)
	case proxyconfig.ReasonNotObserved:
		return newProgrammed(metav1.ConditionUnknown, gatewayv1.GatewayReasonPending, prefix+state.Message)
	}
	return newProgrammed(metav1.ConditionFalse, gatewayv1.GatewayReasonPending, prefix+state.Message)
}

// statusAddresses lists all available addresses, or only the requested ones if the Gateway requests any.
func statusAddresses(available []proxyconfig.Address, requested []netip.Addr) (addresses []gatewayv1.GatewayStatusAddress, missing []string) {
	listed := available
	if len(requested) > 0 {
		listed = nil
	}
	for _, ip := range requested {
		if address := (proxyconfig.Address{IP: ip.String()}); slices.Contains(available, address) {
			listed = append(listed, address)
		} else {
			missing = append(missing, address.IP)
		}
	}
	for _, address := range listed[:min(len(listed), maxAddresses)] {
		if address.IP != "" {
			addresses = append(addresses, gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.IPAddressType), Value: address.IP})
		} else {
			addresses = append(addresses, gatewayv1.GatewayStatusAddress{Type: new(gatewayv1.HostnameAddressType), Value: address.Hostname})
		}
	}
	return addresses, missing
}
