package translate

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// portListeners holds the listeners that share one port, by host name. They all have the same protocol.
type portListeners map[string]*listener

// owner returns the listener that receives the traffic for a host name, or nil.
func (p portListeners) owner(name string) *listener {
	for pattern := range matchingPatterns(name) {
		if l := p[pattern]; l != nil {
			return l
		}
	}
	return nil
}

// conflictingListener returns a listener that keeps l from joining the port, or nil.
func (p portListeners) conflictingListener(l *listener) *listener {
	for _, other := range p {
		if other.protocol != l.protocol {
			return other
		}
		break // The rest have the same protocol as this one.
	}
	return p[l.host]
}

// resolveConflicts gives each port and host name to at most one listener. A listener of an earlier parent wins over
// one of a later parent. If two listeners of the same parent conflict, Gateway API rejects both.
func resolveConflicts(parents []*parent) {
	ports := map[portKey]portListeners{}
	for _, p := range parents {
		for _, l := range p.listeners {
			if l.rejected == nil {
				l.conflict = findConflict(l, ports[l.portKey()])
			}
		}
		for _, l := range p.listeners {
			if l.conflict != nil {
				l.rejected = l.conflict
			}
			if l.rejected != nil {
				continue
			}
			l.ownsHost = true
			if ports[l.portKey()] == nil {
				ports[l.portKey()] = portListeners{}
			}
			l.onPort = ports[l.portKey()]
			l.onPort[l.host] = l
		}
	}
	for _, port := range ports {
		markOverlaps(port)
	}
}

// portsOfIngresses have these protocols on an instance that also serves Ingresses.
var portsOfIngresses = map[portKey]model.Protocol{{number: 80}: model.HTTP, {number: 443}: model.TLS}

// reservePortsOfIngresses rejects the listeners of ListenerSets that have another protocol. They would hold the whole instance.
func reservePortsOfIngresses(listenerSets []*parent) {
	for _, l := range listenersOf(listenerSets) {
		if protocol, reserved := portsOfIngresses[l.portKey()]; reserved && l.rejected == nil && l.protocol != protocol {
			l.conflict = problemf(gatewayv1.ListenerReasonProtocolConflict,
				"Ingresses use port %d with a protocol that is not compatible with %s", l.Port, l.Protocol)
			l.rejected = l.conflict
		}
	}
}

// findConflict checks a listener against those of earlier parents, and then against the others of its own parent.
func findConflict(l *listener, earlier portListeners) *problem {
	conflicting := earlier.conflictingListener(l)
	for _, sibling := range l.parent.listeners {
		conflicts := sibling != l && sibling.portKey() == l.portKey() && (sibling.protocol != l.protocol || sibling.host == l.host)
		if conflicting == nil && conflicts && sibling.rejected == nil && earlier.conflictingListener(sibling) == nil {
			conflicting = sibling
		}
	}
	switch {
	case conflicting == nil:
		return nil
	case conflicting.protocol != l.protocol:
		return problemf(gatewayv1.ListenerReasonProtocolConflict,
			"Another listener uses port %d with a protocol that is not compatible with %s", l.Port, l.Protocol)
	}
	return problemf(gatewayv1.ListenerReasonHostnameConflict,
		"Listener %s of %s has the same port and host name", conflicting.Name, conflicting.parent.ref)
}

// markOverlaps finds the TLS listeners whose host names overlap, for the OverlappingTLSConfig condition.
func markOverlaps(port portListeners) {
	for name, l := range port {
		for pattern := range matchingPatterns(name) {
			if wider := port[pattern]; wider != nil && wider != l && l.protocol == model.TLS {
				l.overlap = problemf(gatewayv1.ListenerReasonOverlappingHostnames,
					"The host name overlaps with that of another listener on port %d. "+
						"A request sent on the other's connection gets status 421", l.Port)
				wider.overlap = l.overlap
			}
		}
	}
}
