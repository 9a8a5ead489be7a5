package translate

import (
	"cmp"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// portKey identifies a port of the proxies. TCP and UDP can use the same number.
type portKey struct {
	number gatewayv1.PortNumber
	udp    bool
}

func (l *listener) portKey() portKey { return portKey{number: l.Port, udp: l.protocol == model.UDP} }

// comparePortKeys puts TCP ports before UDP ports.
func comparePortKeys(a, b portKey) int {
	switch {
	case a.udp == b.udp:
		return cmp.Compare(a.number, b.number)
	case a.udp:
		return 1
	}
	return -1
}

// udpRestriction applies to a UDP listener or route, which subject names.
func udpRestriction(subject string) sectionRestriction {
	return sectionRestriction{
		excludes:   func(a *policyAttachment) bool { return !a.section().supportsUDP },
		reason:     "does not work with UDP, so it cannot apply to " + subject,
		whenClosed: "All its datagrams are dropped",
	}
}

// checkUDPClientAddress returns a problem if address rules would see a load balancer's address instead of the client's.
func checkUDPClientAddress(l *listener, addressRules []*model.AddressRules) *problem {
	if l.protocol != model.UDP || len(addressRules) == 0 {
		return nil
	}
	for _, attachment := range &l.policies {
		if attachment == nil || attachment.compiled.applyToPort == nil {
			continue
		}
		var port model.Port
		attachment.compiled.applyToPort(&port)
		if port.ProxyProtocol {
			return problemf(v1alpha1.ReasonPolicyInvalid,
				"addressRules cannot be applied, so datagrams are dropped: %s sets clientAddress.proxyProtocol, which does not work with UDP. "+
					"If datagrams keep the client's address, give listener %s a policy with an empty clientAddress",
				attachment.policy.ref, l.Name)
		}
	}
	return nil
}

// reportHiddenUDPRoutes says why no route attaches to the UDP listeners.
func reportHiddenUDPRoutes(listeners []*listener) {
	for _, l := range listeners {
		if l.Protocol == gatewayv1.UDPProtocolType {
			l.unresolved = problemf(gatewayv1.ListenerReasonInvalidRouteKinds, "No route can attach, because the operator's role does not allow it to list UDPRoutes")
		}
	}
}
