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

// No name or version of ours is longer.
const maxNameBytes = 512

// configured is an empty cluster, on whose presence the readiness probe in Envoy's bootstrap depends.
// It is encoded by hand (field 1 is the name) to keep Envoy's cluster types out of the agent.
var readinessMarker = func() map[string]*discoveryv3.Resource {
	const name = proxypod.ConfiguredCluster
	body := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), name)
	return map[string]*discoveryv3.Resource{name: newResource(name, &anypb.Any{TypeUrl: typeURLs[clusters], Value: body})}
}()

// A proxy is what one Envoy holds and has been sent. It decides the order of an update, and does no I/O.
type proxy struct {
	watches [kinds]watch
	nonce   uint64
	outbox  []*discoveryv3.DeltaDiscoveryResponse
	// live is nil where the snapshot's own endpoints are served.
	live *endpointWatcher
	// resolved is a snapshot for each of whose clusters Envoy has endpoints, and tidied one beside which it holds no other cluster.
	endpointsReady, pruned *Snapshot
}

// A rejection is Envoy's refusal of a part of one snapshot.
type rejection struct {
	version, reason string
}

// receive takes in one request, and returns the rejection that it holds, if any.
func (p *proxy) receive(request *discoveryv3.DeltaDiscoveryRequest) (*rejection, error) {
	k, err := kindOf(request.GetTypeUrl())
	if err != nil {
		return nil, err
	}
	versions := request.GetInitialResourceVersions()
	for _, texts := range []iter.Seq[string]{slices.Values(request.GetResourceNamesSubscribe()), maps.Keys(versions), maps.Values(versions)} {
		for text := range texts {
			if len(text) > maxNameBytes {
				return nil, fmt.Errorf("a name or version of more than %d bytes", maxNameBytes)
			}
		}
	}
	w := &p.watches[k]
	if !w.open {
		// What a proxy holds when it reconnects counts as acknowledged.
		*w = watch{open: true, names: map[string]bool{}, acked: map[string]string{}}
		maps.Copy(w.acked, versions)
		w.needsFirstResponse = k.wildcard() && len(w.acked) == 0
	} else {
		// Asking again for a name means that Envoy has forgotten it.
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
	w.recordAck(k, accepted)
	if accepted {
		return nil, nil
	}
	return &rejection{answered.GetSystemVersionInfo(), request.GetErrorDetail().GetMessage()}, nil
}

// advance queues the next responses on the way to the target, and reports whether the proxy has arrived.
// Each step waits for the acknowledgement of the one before, so no route ever names a missing cluster.
func (p *proxy) advance(target *Snapshot) bool {
	// These three go together: Envoy acknowledges a cluster only once it has warmed, which takes the other two.
	haveClusters := p.update(clusters, target)
	haveEndpoints := p.updateEndpoints(target)
	haveSecrets := p.update(secrets, target)
	if !haveClusters || !haveEndpoints {
		return false
	}

	haveListeners := p.update(listeners, target)
	haveRoutes := p.update(routes, target)
	if !haveListeners || !haveRoutes || !haveSecrets {
		return false
	}

	if p.pruned == target {
		return true
	}
	// Envoy lets go of endpoints, routes and secrets by itself once nothing refers to them.
	w := &p.watches[clusters]
	marker, unused := w.missing(clusters, readinessMarker), w.obsolete(target.resources[clusters])
	if len(marker)+len(unused) > 0 {
		p.send(clusters, target, marker, unused)
		return false
	}
	p.pruned = target
	return true
}

// updateEndpoints keeps the endpoints current, and reports whether each cluster has some. That they
// are the very latest is not asked: pods that keep coming and going would hold every update back.
func (p *proxy) updateEndpoints(target *Snapshot) bool {
	w, wanted := &p.watches[endpoints], target.resources[endpoints]
	if w.open && w.pending == nil {
		due, removed := p.live.popChanged(), []string(nil)
		if w.upToDateWith != target {
			due, removed = slices.Collect(maps.Keys(wanted)), w.staleRequests(wanted)
		}
		var changed []*discoveryv3.Resource
		for _, name := range due {
			unanswered, subscribed := w.names[name]
			// Only for the gateway's own clusters: a proxy can ask for any name.
			if own := wanted[name]; subscribed && own != nil {
				if current := cmp.Or(p.live.get(name), own); unanswered || w.acked[name] != current.GetVersion() {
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

// update queues the target's resources that the proxy lacks, and reports whether it holds them all.
func (p *proxy) update(k kind, target *Snapshot) bool {
	w, wanted := &p.watches[k], target.resources[k]
	switch {
	case !w.open:
		return !k.wildcard() && len(wanted) == 0
	case w.pending != nil:
		return false
	case w.upToDateWith == target:
		return true
	}

	changed, removed := w.missing(k, wanted), w.staleRequests(wanted)
	if k == listeners {
		removed = w.obsolete(wanted)
	}
	if len(changed)+len(removed) > 0 || w.needsFirstResponse {
		p.send(k, target, changed, removed)
		return false
	}
	if !w.hasAll(wanted) {
		return false // Envoy has yet to ask for it
	}
	w.upToDateWith = target
	return true
}

func (p *proxy) send(k kind, target *Snapshot, resources []*discoveryv3.Resource, removed []string) {
	slices.SortFunc(resources, func(a, b *discoveryv3.Resource) int { return strings.Compare(a.GetName(), b.GetName()) })
	slices.Sort(removed)
	p.nonce++
	if k == clusters {
		p.endpointsReady, p.pruned = nil, nil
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
