package proxyconfig

import (
	"slices"
	"time"
)

// AcknowledgementWait is how long a status waits for the proxies before it reports Pending.
// They are usually much faster, and a change then costs one write or none.
const AcknowledgementWait = 500 * time.Millisecond

// A Phase says whether the proxies serve an instance's latest source.
type Phase string

const (
	// Applied means that every ready proxy has acknowledged the configuration of the latest source.
	Applied Phase = "Applied"
	// Pending means that the configuration is offered to the proxies, and not all of them have acknowledged it.
	Pending Phase = "Pending"
	// Held means that the latest source cannot take effect. The proxies keep an earlier configuration,
	// unless the only problem is that an existing Service lacks the source's ports.
	Held Phase = "Held"
)

// A Reason explains the phases Pending and Held.
type Reason string

// Reasons for Pending.
const (
	ReasonNoReadyProxy            Reason = "NoReadyProxy"
	ReasonAwaitingAcknowledgement Reason = "AwaitingAcknowledgement"
	// ReasonNotObserved means that no acknowledgement can arrive: the operator is outside the cluster, or has nothing to send.
	ReasonNotObserved Reason = "NotObserved"
)

// Reasons for Held.
const (
	ReasonPaused        Reason = "Paused"
	ReasonDeleting      Reason = "Deleting"
	ReasonSourceUnknown Reason = "SourceUnknown"
	// ReasonServiceNotApplied means that the Service is missing or does not have the source's ports.
	ReasonServiceNotApplied Reason = "ServiceNotApplied"
	// ReasonInvalid means that no configuration can be built from the source.
	ReasonInvalid Reason = "Invalid"
	// ReasonRejected means that Envoy has rejected the configuration, or keeps dying on it.
	ReasonRejected Reason = "Rejected"
	// ReasonAwaitingCanary means that an Envoy has died, and some proxies wait until one pod has survived the configuration.
	ReasonAwaitingCanary Reason = "AwaitingCanary"
	// ReasonTooLarge means that the proxies depend on the saved configuration, and it does not fit in its Secret.
	ReasonTooLarge Reason = "TooLarge"
)

// A State says whether the proxies of an instance serve a source, and if not, why.
type State struct {
	Source Source
	Phase  Phase
	// Reason is empty for Applied.
	Reason Reason
	// Message gives details for people.
	Message string
	// ClosedRules names the route rules that fail while an earlier configuration is served, as "Kind/namespace/name/rule".
	ClosedRules []string
	// LostRules is set if a new leader has rolled back to a saved configuration that was not the latest one.
	// It names, as ClosedRules does, the rules that may have been served in a newer form.
	LostRules []string
	// Partial is set if the reason is ReasonRejected, and only some host names are held back.
	Partial *PartialHold
	// Ingress is the Ingresses' part of the source, and Source is the Gateway's. Ingress may be nil.
	Ingress *IngressSource
	// DisplacedRules names the Gateway's rules on host names that Ingresses have, and DisplacedHosts the Ingresses' host names that
	// the Gateway has. Both are sorted.
	DisplacedRules, DisplacedHosts []string
	// Addresses are where the instance's Service takes traffic.
	Addresses []Address
	Agents    AgentState
}

// A PartialHold says what keeps an earlier configuration after a rejection, while the proxies are sent all other changes.
type PartialHold struct {
	// Names are host names, or TCP and UDP ports. Rules names the rules on them, as in ClosedRules. Both are sorted.
	Names, Rules []string
	// OthersApplied is true if every ready proxy has acknowledged the other changes.
	OthersApplied bool
}

// HoldsSameRules reports whether both hold back the same rules. Either may be nil.
func (p *PartialHold) HoldsSameRules(other *PartialHold) bool {
	if p == nil || other == nil {
		return p == other
	}
	return slices.Equal(p.Rules, other.Rules)
}

// An Address is either an IP address or a host name.
type Address struct {
	IP       string
	Hostname string
}

// phaseOf derives the phase of a configuration that nothing holds back from what the proxies have acknowledged.
func phaseOf(delivery Delivery) (Phase, Reason) {
	switch {
	case delivery.Rejection != nil:
		return Held, ReasonRejected
	case delivery.Canary != "":
		return Held, ReasonAwaitingCanary
	case delivery.OutsideCluster:
		return Pending, ReasonNotObserved
	case delivery.Ready == 0:
		return Pending, ReasonNoReadyProxy
	case !delivery.Served:
		return Pending, ReasonNotObserved
	case delivery.Acknowledged < delivery.Ready && !delivery.TrustsStoredAcks:
		return Pending, ReasonAwaitingAcknowledgement
	}
	return Applied, ""
}
