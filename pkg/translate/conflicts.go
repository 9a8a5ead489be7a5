package translate

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

// A socket is the listeners that hold one port, by host name. They have one protocol.
type portListeners map[string]*listener

// owner returns the listener that takes the name's traffic, or nil.
func (s portListeners) owner(name string) *listener {
	for pattern := range matchingPatterns(name) {
		if l := s[pattern]; l != nil {
			return l
		}
	}
	return nil
}

func (s portListeners) conflictingListener(l *listener) *listener {
	for _, other := range s {
		if other.protocol != l.protocol {
			return other
		}
		break
	}
	return s[l.host]
}

// settleConflicts gives each port and host name to one listener. An earlier parent's
// wins over a later one's; of two in one parent, as Gateway API has it, neither does.
func resolveConflicts(parents []*parent) {
	sockets := map[int32]portListeners{}
	for _, p := range parents {
		for _, l := range p.listeners {
			if l.rejected == nil {
				l.conflict = conflictOf(l, sockets[l.Port])
			}
		}
		for _, l := range p.listeners {
			if l.conflict != nil {
				l.rejected = l.conflict
			}
			if l.ownsHost = l.rejected == nil; l.ownsHost {
				if sockets[l.Port] == nil {
					sockets[l.Port] = portListeners{}
				}
				sockets[l.Port][l.host] = l
			}
		}
	}
	for _, s := range sockets {
		markOverlaps(s)
	}
}

func conflictOf(l *listener, held portListeners) *problem {
	conflicting := held.conflictingListener(l)
	for _, sibling := range l.parent.listeners {
		clash := sibling.Port == l.Port && (sibling.protocol != l.protocol || sibling.host == l.host)
		if conflicting == nil && clash && sibling != l && sibling.rejected == nil && held.conflictingListener(sibling) == nil {
			conflicting = sibling
		}
	}
	switch {
	case conflicting == nil:
		return nil
	case conflicting.protocol != l.protocol:
		return problemf(gatewayv1.ListenerReasonProtocolConflict, "Another listener has port %d for a protocol that cannot share it with %s", l.Port, l.Protocol)
	}
	return problemf(gatewayv1.ListenerReasonHostnameConflict, "Listener %s of %s has the same port and host name", conflicting.Name, conflicting.parent.ref)
}

func markOverlaps(s portListeners) {
	for name, l := range s {
		for pattern := range matchingPatterns(name) {
			if wider := s[pattern]; wider != nil && wider != l && l.protocol == model.TLS {
				l.overlap = problemf(gatewayv1.ListenerReasonOverlappingHostnames,
					"The host names of another listener on port %d overlap; a request on the wrong one's connection gets 421", l.Port)
				wider.overlap = l.overlap
			}
		}
	}
}
