package xds

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// These exceed the length of every resource name and version that Gatehouse generates. A version can hold a list of backends.
const (
	maxNameBytes    = 512
	maxVersionBytes = 8 << 10
)

// readinessMarker is the empty Envoy cluster that the readiness probe in the bootstrap requires. It is encoded by hand (field 1 is
// the name), so that the agent does not link Envoy's cluster types.
var readinessMarker = func() map[string]*discoveryv3.Resource {
	const name = proxypod.ConfiguredCluster
	body := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), name)
	return map[string]*discoveryv3.Resource{name: newResource(name, &anypb.Any{TypeUrl: typeURLs[clusters], Value: body})}
}()

// A proxy tracks what one Envoy has been sent and has acknowledged. It decides the order of an update, and does no I/O.
type proxy struct {
	watches [kinds]watch
	nonce   uint64
	outbox  []*discoveryv3.DeltaDiscoveryResponse
	// live is nil if the snapshot's own endpoints are served.
	live *endpointWatcher
	// endpointsReady is the snapshot for all of whose clusters Envoy has endpoints.
	endpointsReady *Snapshot
	// pruned is the snapshot for which obsolete clusters have been removed and the readiness marker has been sent.
	pruned *Snapshot
	// handover has the Envoy clusters that were on their cluster IP when the proxy returned from an outage. They keep it beside
	// the pods until endHandover, because a pod with a health check is unhealthy until its first probe.
	handover map[string]bool
	warming  warming
	// standIns has the Envoy clusters whose warming was interrupted, until their first probes have ended.
	standIns map[string]standIn
}

// A rejection records that Envoy rejected (NACKed) a part of one snapshot.
type rejection struct {
	version, reason string
}

// receive processes one request. If the request is a NACK, it returns the rejection.
func (p *proxy) receive(request *discoveryv3.DeltaDiscoveryRequest) (*rejection, error) {
	k, err := kindOf(request.GetTypeUrl())
	if err != nil {
		return nil, err
	}
	versions := request.GetInitialResourceVersions()
	for _, texts := range []iter.Seq[string]{slices.Values(request.GetResourceNamesSubscribe()), maps.Keys(versions)} {
		for text := range texts {
			if len(text) > maxNameBytes {
				return nil, fmt.Errorf("a resource name is longer than %d bytes", maxNameBytes)
			}
		}
	}
	for _, version := range versions {
		if len(version) > maxVersionBytes || len(version) > maxNameBytes && listInVersion(version) == nil {
			return nil, fmt.Errorf("a resource version is longer than %d bytes", maxNameBytes)
		}
	}
	w := &p.watches[k]
	if !w.open {
		// The resources that a proxy reports when it reconnects count as acknowledged.
		*w = watch{open: true, names: map[string]bool{}, acked: map[string]string{}}
		maps.Copy(w.acked, versions)
		w.needsFirstResponse = k.wildcard() && len(w.acked) == 0
		if k == endpoints {
			p.startHandover(versions)
		}
	} else {
		// Envoy subscribes to a name again only if it has discarded the resource.
		for _, name := range request.GetResourceNamesSubscribe() {
			delete(w.acked, name)
		}
	}
	if !k.wildcard() {
		w.subscribe(request.GetResourceNamesSubscribe(), request.GetResourceNamesUnsubscribe())
	}

	answered := w.pending
	if answered == nil || request.GetResponseNonce() != answered.GetNonce() {
		return nil, nil
	}
	accepted := request.GetErrorDetail() == nil
	w.recordReply(k, accepted)
	if accepted {
		return nil, nil
	}
	return &rejection{version: answered.GetSystemVersionInfo(), reason: request.GetErrorDetail().GetMessage()}, nil
}

func (p *proxy) startHandover(versions map[string]string) {
	p.handover = map[string]bool{}
	for cluster, version := range versions {
		if strings.HasPrefix(version, clusterIPVersion+addressSeparator) {
			p.handover[cluster] = true
		}
	}
}

func (p *proxy) endHandover() {
	p.handover = nil
	p.watches[endpoints].upToDateWith = nil
}

// advance queues the next responses towards the target, and reports whether the proxy is in sync with it. Each step waits until
// the previous one is acknowledged, so that no route ever refers to a missing Envoy cluster.
func (p *proxy) advance(target *Snapshot) bool {
	// These are sent together, because Envoy acknowledges a cluster only after warming it, which needs its endpoints and secrets.
	haveClusters := p.update(clusters, target)
	haveEndpoints := p.updateEndpoints(target)
	haveSecrets := p.update(secrets, target)
	if !haveClusters || !haveEndpoints {
		return false
	}

	// Secrets are awaited only after this step, because Envoy subscribes to a listener's secrets once it has the listener.
	haveListeners := p.update(listeners, target)
	haveRoutes := p.update(routes, target)
	if !haveListeners || !haveRoutes || !haveSecrets {
		return false
	}

	if p.pruned == target {
		return true
	}
	// Only clusters need removing. Envoy unsubscribes from endpoints, routes and secrets once nothing refers to them.
	w := &p.watches[clusters]
	marker := w.missing(clusters, readinessMarker)
	unused := w.obsolete(target.resources[clusters])
	if len(marker)+len(unused) > 0 {
		p.send(clusters, target, marker, unused)
		return false
	}
	p.pruned = target
	p.live.releaseUnused(target)
	return true
}

// awaitsReply reports whether the update to the target is waiting for something that Envoy is bound to send.
func (p *proxy) awaitsReply(target *Snapshot) bool {
	for k := range kinds {
		if p.watches[k].pending != nil && (k != endpoints || p.endpointsReady != target) {
			return true
		}
	}
	return p.watches[clusters].open && p.mayBeWarming() && p.warming.interruptions < maxInterruptions
}

// updateEndpoints queues changed endpoints, and reports whether every Envoy cluster has acknowledged endpoints. They need not be
// the latest, or constant pod churn would block every update.
func (p *proxy) updateEndpoints(target *Snapshot) bool {
	w := &p.watches[endpoints]
	wanted := target.resources[endpoints]
	if w.open && w.pending == nil {
		due := p.live.withDependents(p.live.popChanged(), target)
		var removed []string
		if w.upToDateWith != target {
			due = slices.Collect(maps.Keys(wanted))
			removed = w.staleRequests(wanted)
		}
		var changed []*discoveryv3.Resource
		for _, name := range due {
			unanswered, subscribed := w.names[name]
			// A proxy can subscribe to any name, but it is sent only the endpoints of its own instance's clusters.
			if subscribed && wanted[name] != nil && (unanswered || !p.awaitsDNS(name, target)) {
				if current := p.endpointsOf(name, target); unanswered || w.acked[name] != current.GetVersion() {
					changed = append(changed, current)
				}
			}
		}
		if len(changed)+len(removed) > 0 {
			p.send(endpoints, target, changed, removed)
		}
		w.upToDateWith = target
	}
	if p.endpointsReady != target && w.hasAll(wanted) {
		p.endpointsReady = target
	}
	return p.endpointsReady == target
}

// endpointsOf returns the endpoints that the proxy should have for one of the target's Envoy clusters.
func (p *proxy) endpointsOf(cluster string, target *Snapshot) *discoveryv3.Resource {
	var resource *discoveryv3.Resource
	if list := target.backendLists[cluster]; list != nil {
		resource, _ = endpointsOfList(cluster, list, p.live.addressesOf)
	} else {
		resource = cmp.Or(p.live.get(cluster, target), target.resources[endpoints][cluster])
	}
	if s, found := p.standIns[cluster]; found {
		resource = withStandIns(resource, s.round)
	}
	if p.handover[cluster] {
		resource = withClusterIP(resource)
	}
	return resource
}

// update queues the target's resources of one kind that the proxy lacks, and reports whether it has acknowledged them all.
func (p *proxy) update(k kind, target *Snapshot) bool {
	w := &p.watches[k]
	wanted := target.resources[k]
	switch {
	case !w.open:
		return !k.wildcard() && len(wanted) == 0
	case w.pending != nil:
		return false
	case w.upToDateWith == target:
		return true
	}

	changed := w.missing(k, wanted)
	removed := w.staleRequests(wanted)
	if k == listeners {
		removed = w.obsolete(wanted)
	}
	if len(changed)+len(removed) > 0 || w.needsFirstResponse {
		p.send(k, target, changed, removed)
		return false
	}
	if !w.hasAll(wanted) {
		return false // Envoy has not subscribed to all of them yet.
	}
	w.upToDateWith = target
	return true
}

func (p *proxy) send(k kind, target *Snapshot, resources []*discoveryv3.Resource, removed []string) {
	slices.SortFunc(resources, func(a, b *discoveryv3.Resource) int { return strings.Compare(a.GetName(), b.GetName()) })
	slices.Sort(removed)
	p.nonce++
	if k == clusters {
		p.endpointsReady = nil
		p.pruned = nil
		p.startWarming(target, resources)
	}
	w := &p.watches[k]
	w.needsFirstResponse = false
	w.pending = &discoveryv3.DeltaDiscoveryResponse{
		TypeUrl:           typeURLs[k],
		SystemVersionInfo: target.version,
		Nonce:             strconv.FormatUint(p.nonce, 10),
		Resources:         resources,
		RemovedResources:  removed,
	}
	p.outbox = append(p.outbox, w.pending)

	for _, name := range removed {
		w.markAnswered(name)
	}
	for _, resource := range resources {
		w.markAnswered(resource.GetName())
		if k == clusters {
			p.watches[endpoints].markUnanswered(resource.GetName())
		}
	}
}
