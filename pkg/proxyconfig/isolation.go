package proxyconfig

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// This file confines a rejection to the host names that cause it, so that one tenant cannot hold back the changes of the others.
// Envoy's message seldom names the cause, so the changed names are bisected.

const (
	// maxRejectedNames ends the search for a cause that many host names have in common, such as a route that has no host names.
	maxRejectedNames = 8
	// maxAttempts bounds the rejections of one desired version. It is enough to find maxRejectedNames among 30,000.
	maxAttempts = 128
)

// An offer is a configuration that has been published.
type offer struct {
	version string
	model   model.Instance
	// desiredVersion and desiredPorts are those with nothing held back.
	desiredVersion string
	desiredPorts   []model.Port
	held           sets.Set[string]
	rules          []string
	// judged is true once the proxies' answer has been taken into account.
	judged bool
}

// An isolation is what a config knows about the cause of a rejection.
type isolation struct {
	// accepted is the model of the last good configuration. It is nil if that is another leader's.
	accepted *model.Instance
	// disputed is true if one proxy has rejected what another has accepted. The cause of a rejection may then be older than the change.
	disputed bool
	// offers are those that the proxies may still accept, oldest first. The last one is always kept.
	offers []*offer

	// rejected has the parts of each host name that Envoy has rejected alone, and message is its last reason.
	rejected partsByName
	message  string
	// step limits how many changed names the next offer may have. It is 0 for no limit.
	step   int
	search search

	// partial is the last configuration that was built with some names held back.
	partial *partialConfig
}

// A search is the bisection of one desired version.
type search struct {
	version string
	// attempts counts its rejected offers.
	attempts int
	// abandoned is true if the rejection could not be confined.
	abandoned bool
}

// A partialConfig is the desired configuration with some host names held back.
type partialConfig struct {
	offer    offer
	snapshot *xds.Snapshot
	cache    *envoy.Cache
}

// offer publishes as much of the desired configuration as the proxies are not known to reject.
func (c *config) offer(desired *xds.Snapshot, r *restrictor) {
	group := c.group.Load()
	i := &c.isolation
	i.learn(group.State())
	for {
		closed := r.closed
		next, snapshot := i.next(c.builtModel, desired, r)
		group.Publish(snapshot)
		state := group.State()
		i.record(next, state)
		// The proxies send no answer to a version that they have already answered.
		if !i.learn(state) {
			return
		}
		r.closed = closed
	}
}

func (i *isolation) last() *offer {
	if len(i.offers) == 0 {
		return &offer{judged: true}
	}
	return i.offers[len(i.offers)-1]
}

// record drops the offers that every proxy has skipped, because the memory budget does not count their models.
func (i *isolation) record(next offer, state xds.State) {
	last := i.last()
	if last.desiredVersion == next.desiredVersion && last.version == next.version && last.held.Equal(next.held) {
		return
	}
	i.offers = slices.DeleteFunc(i.offers, func(o *offer) bool {
		// A proxy may have chosen the last one without having said so yet.
		mayBeChosen := o == last && len(state.Proxies) > 0
		return !mayBeChosen && o.version != state.Good.Version() && !slices.Contains(state.Sending, o.version)
	})
	i.offers = append(i.offers, &next)
}

// recordHold records that a hold publishes a restricted form of the desired snapshot, which the proxies may accept in its place.
func (i *isolation) recordHold(state xds.State, restricted *xds.Snapshot) {
	if next := *i.last(); next.version == state.Desired.Version() {
		next.version = restricted.Version()
		next.judged = false
		i.record(next, state)
	}
}

// findAccepted must be called before the last good snapshot is restricted, because that changes its version.
func (i *isolation) findAccepted(state xds.State) {
	if state.Good.Version() == state.Desired.Version() {
		i.disputed = state.Rejection != ""
	}
	for index, o := range slices.Backward(i.offers) {
		if o.version == state.Good.Version() {
			i.accepted = &o.model
			i.offers = slices.Delete(i.offers, 0, index)
			break
		}
	}
}

// learn takes the proxies' answers into account, and reports whether they call for another offer.
func (i *isolation) learn(state xds.State) bool {
	i.findAccepted(state)
	last := i.last()
	switch {
	case last.judged || last.version != state.Desired.Version():
		return false
	case last.version == state.Good.Version():
		last.judged = true
		if len(last.held) == 0 {
			i.forgetRejections()
		}
		i.step *= 2
		return i.step > 0
	case !state.RolledBack || state.Canary != "":
		// A configuration that kills Envoy is not bisected, because each attempt would restart a proxy.
		return false
	}
	last.judged = true
	i.message = state.Rejection
	return i.narrow(last)
}

// narrow records that an offer was rejected. It reports false if no other offer can help.
func (i *isolation) narrow(rejected *offer) bool {
	if i.search.version != rejected.desiredVersion {
		i.search = search{version: rejected.desiredVersion}
	}
	if i.search.abandoned || len(i.rejected) >= maxRejectedNames {
		return false
	}
	i.search.attempts++
	var changed []string
	known := i.accepted != nil && !i.disputed && i.search.attempts < maxAttempts
	if known && i.accepted.Families == rejected.model.Families && reflect.DeepEqual(i.accepted.Message, rejected.model.Message) {
		changed = holdBack{names: rejected.held, earlier: partsOf(i.accepted.Ports)}.changedNames(rejected.desiredPorts)
	}
	i.step = len(changed) / 2
	switch len(changed) {
	case 0:
		i.search.abandoned = true
		i.rejected = nil
		return len(rejected.held) > 0
	case 1:
		if i.rejected == nil {
			i.rejected = partsByName{}
		}
		i.rejected[changed[0]] = partsOf(rejected.desiredPorts)[changed[0]]
		i.step = 1
	}
	return true
}

// forgetRejections makes the next offer the whole desired configuration.
func (i *isolation) forgetRejections() {
	i.rejected = nil
	i.step = 0
	i.search.abandoned = false
}

// restart also forgets the proxies' answers, because other proxies will answer.
func (i *isolation) restart() {
	i.forgetRejections()
	i.offers = nil
}

// next returns the configuration to publish.
func (i *isolation) next(instance model.Instance, desired *xds.Snapshot, r *restrictor) (offer, *xds.Snapshot) {
	whole := offer{version: desired.Version(), desiredVersion: desired.Version(), desiredPorts: instance.Ports, model: instance}
	if i.accepted == nil || len(i.rejected) == 0 && i.step == 0 {
		i.partial = nil
		return whole, desired
	}
	// Every acknowledgement causes a sync, and most of them change nothing.
	settled := i.step == 0 && i.partial != nil && i.partial.offer.desiredVersion == desired.Version() &&
		i.partial.offer.held.Equal(sets.KeySet(i.rejected)) && len(i.rejected) < maxRejectedNames
	if !settled {
		hold := i.chooseHeldNames(instance)
		if len(hold.names) == 0 || len(i.rejected) >= maxRejectedNames {
			i.step = 0
			i.partial = nil
			return whole, desired
		}
		if err := i.buildPartial(whole, hold); err != nil {
			utilruntime.HandleError(err)
			i.forgetRejections()
			i.search = search{version: desired.Version(), abandoned: true}
			return whole, desired
		}
	}
	snapshot := r.restrict(r.restrictTo(i.partial.snapshot, desired, envoy.RestrictOptions{}))
	partial := i.partial.offer
	partial.version = snapshot.Version()
	return partial, snapshot
}

// chooseHeldNames holds back the names that are still as Envoy rejected them, and the changed ones beyond the step.
func (i *isolation) chooseHeldNames(instance model.Instance) holdBack {
	parts := partsOf(instance.Ports)
	maps.DeleteFunc(i.rejected, func(name string, rejected map[place]part) bool { return !reflect.DeepEqual(rejected, parts[name]) })
	hold := holdBack{names: sets.KeySet(i.rejected), earlier: partsOf(i.accepted.Ports)}
	if i.step > 0 {
		untried := hold.changedNames(instance.Ports)
		if len(untried) > i.step {
			hold.names.Insert(untried[i.step:]...)
		} else {
			i.step = 0
		}
	}
	return hold
}

func (i *isolation) buildPartial(whole offer, hold holdBack) error {
	cache := &envoy.Cache{}
	if i.partial != nil {
		cache = i.partial.cache
	}
	i.partial = nil
	others := whole.model
	others.Ports = holdBack{names: hold.names}.apply(whole.model.Ports)
	ofOthers, err := cache.Build(others)
	if err != nil {
		return err
	}
	partial := whole
	partial.model.Ports = hold.apply(whole.model.Ports)
	useClientCAsOf(partial.model.Ports, others.Ports)
	partial.held = hold.names
	partial.rules = hold.rulesIn(whole.model.Ports)
	resources, err := cache.Build(partial.model)
	if err != nil {
		return err
	}
	// The earlier form of a backend or a certificate must not reach a host that is not held back.
	envoy.UseClustersAndSecretsOf(resources, ofOthers)
	snapshot, err := xds.NewSnapshot(resources)
	if err != nil {
		return err
	}
	i.partial = &partialConfig{offer: partial, snapshot: snapshot, cache: cache}
	return nil
}

// useClientCAsOf gives each server the CA certificates of the secret that it shares with another. It would get those in any
// case, but its filter chain would keep the checksum of the earlier ones, and so would not be drained.
func useClientCAsOf(ports, others []model.Port) {
	type secretKey struct {
		port uint32
		name string
	}
	current := map[secretKey]string{}
	for _, port := range others {
		for _, server := range port.Servers {
			if server.TLS != nil && server.TLS.ClientCA != nil {
				current[secretKey{port: port.Number, name: server.TLS.ClientCA.Name}] = server.TLS.ClientCA.PEM
			}
		}
	}
	for _, port := range ports {
		for i, server := range port.Servers {
			if server.TLS == nil || server.TLS.ClientCA == nil {
				continue
			}
			ca := *server.TLS.ClientCA
			if pem, shared := current[secretKey{port: port.Number, name: ca.Name}]; shared && pem != ca.PEM {
				ca.PEM = pem
				tls := *server.TLS
				tls.ClientCA = &ca
				port.Servers[i].TLS = &tls
			}
		}
	}
}

// describe requires a partial configuration, and the state of the proxies that are offered it.
// It returns nil if a proxy is sent a fallback instead, because that lacks the other changes too.
func (i *isolation) describe(proxies *xds.State, pods []Pod) *PartialHold {
	if proxies.Rejection != "" || proxies.WaitsForCanary {
		return nil
	}
	return &PartialHold{
		Names:         sets.List(i.partial.offer.held),
		Rules:         i.partial.offer.rules,
		OthersApplied: countReady(pods) > 0 && countAcknowledged(pods, proxies) == countReady(pods),
	}
}

// asRollback describes a partial configuration as the last good one of a rollback. It is saved and reported as such,
// and a new leader continues in that way.
func (i *isolation) asRollback(proxies xds.State, desired *xds.Snapshot) *xds.State {
	proxies.Good = sentTo(&proxies)
	proxies.Desired = desired
	proxies.RolledBack = true
	proxies.Rejection = cmp.Or(proxies.Rejection, i.message)
	connected := proxies.Proxies
	proxies.Proxies = make(map[string]bool, len(connected))
	for pod := range connected {
		proxies.Proxies[pod] = false
	}
	return &proxies
}
