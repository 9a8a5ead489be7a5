package budget

import "gatehouse.dev/gatehouse/pkg/model"

// An Item is something that is admitted or refused as a whole, such as a route. What it adds to the total depends on the
// other admitted items, because they share backends and host names, and copy each other's routes.
type Item struct {
	// Refusal is set by Estimate.Select. It is nil if the item is admitted.
	Refusal *Refusal
	// PaysForCopies charges the item for the copies of its routes in all virtual hosts, even those of newer items.
	PaysForCopies bool

	estimate  *Estimate
	namespace string
	cost      Cost
	shared    []*Shared
	copied    []copiedRoutes
}

// Shared is a part of the configuration that exists once, for as long as an admitted item uses it.
type Shared struct {
	cost Cost
	// includes lists the wildcards whose routes are copied into a virtual host.
	includes []*wildcard
	copied   []copiedRoutes
	users    int
}

// NewShared returns a part that costs the same however many items use it.
func NewShared(cost Cost) *Shared { return &Shared{cost: cost} }

// A wildcard holds the totals of the admitted routes that have it as a host name, and of the virtual hosts that it matches.
// The cost of all copies is their product.
type wildcard struct {
	routes Cost
	hosts  int
}

// copiedRoutes are copied into every virtual host that a wildcard matches.
type copiedRoutes struct {
	wildcard *wildcard
	cost     Cost
}

// Add adds a cost that belongs to the item alone.
func (i *Item) Add(cost Cost) { i.cost.add(cost) }

// Use adds parts that other items may use too.
func (i *Item) Use(parts ...*Shared) {
	for _, part := range parts {
		// Most rules of a route have the same backend.
		if len(i.shared) == 0 || i.shared[len(i.shared)-1] != part {
			i.shared = append(i.shared, part)
		}
	}
}

// UseBackendsOf adds the Envoy clusters that a rule needs.
func (i *Item) UseBackendsOf(rule *model.Rule) {
	i.UseDestinations(rule.Destinations)
	if upgrades := rule.ForUpgrades(); upgrades != nil {
		i.UseDestinations(upgrades.Destinations)
	}
	for _, mirror := range rule.Mirrors {
		i.useBackend(mirror.Backend)
	}
	for _, backend := range rule.Nginx.Backends() {
		i.useBackend(backend)
	}
	i.UseServersOf(rule.Guards)
	i.UseBackendsOfPages(rule.ErrorPages)
}

// UseDestinations adds the Envoy clusters of the destinations.
func (i *Item) UseDestinations(destinations []model.Destination) {
	for _, destination := range destinations {
		i.useBackend(destination.Backend)
	}
}

// UseServersOf adds the Envoy clusters of a policy's authorization and key servers. The policy may be nil.
func (i *Item) UseServersOf(policy *model.AccessPolicy) {
	if policy == nil {
		return
	}
	if policy.External != nil {
		i.useBackend(policy.External.Backend)
	}
	if policy.JWT == nil {
		return
	}
	keys := policy.JWT.Keys
	i.useBackend(keys.Backend)
	if keys.Backend == nil && keys.TLS != nil {
		key := keyServer{name: keys.TLS.ServerName, ca: keys.TLS.CA, port: keys.Port}
		i.Use(getOrAdd(i.estimate.keyServers, key, func() *Shared { return NewShared(backendWeight.Plus(origination(keys.TLS))) }))
	}
}

func (i *Item) useBackend(b *model.Backend) {
	if b != nil {
		i.Use(getOrAdd(i.estimate.backends, b.Name, func() *Shared { return NewShared(backend(b)) }))
	}
}

// toggle admits the item if sign is 1, and withdraws it if sign is -1. It returns by how much that changes the total.
func (i *Item) toggle(sign int) Cost {
	cost := i.cost.Plus(toggleCopies(i.copied, sign))
	for _, part := range i.shared {
		wasUsed := part.users > 0
		part.users += sign
		if wasUsed == (part.users > 0) {
			continue
		}
		cost.add(part.cost, toggleCopies(part.copied, sign))
		for _, w := range part.includes {
			w.hosts += sign
			cost.add(w.routes)
		}
	}
	i.estimate.total.add(cost.Times(sign))
	return cost
}

func toggleCopies(copied []copiedRoutes, sign int) (cost Cost) {
	for _, routes := range copied {
		routes.wildcard.routes.add(routes.cost.Times(sign))
		cost.add(routes.cost.Times(routes.wildcard.hosts))
	}
	return cost
}

func (i *Item) admit() Cost { return i.toggle(1) }
func (i *Item) withdraw()   { i.toggle(-1) }

// admitWithin admits the item only if the total then fits, or if the item adds nothing to it.
func (i *Item) admitWithin(budget Cost) bool {
	if added := i.admit(); added == (Cost{}) || i.estimate.total.within(budget) {
		return true
	}
	i.withdraw()
	return false
}

func getOrAdd[K comparable, V any](values map[K]*V, key K, create func() *V) *V {
	value := values[key]
	if value == nil {
		value = create()
		values[key] = value
	}
	return value
}
