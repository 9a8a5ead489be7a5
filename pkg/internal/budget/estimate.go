package budget

import (
	"cmp"
	"slices"

	"gatehouse.dev/gatehouse/pkg/model"
)

// An Estimate collects the items of one instance, and then selects those that fit.
type Estimate struct {
	limits Limits
	// required is what cannot be refused.
	required *Item
	// items is sorted oldest first. oversized has those that were refused before their cost was known.
	items, oversized []*Item
	hostNames        map[string]int
	total            Cost

	backends   map[model.BackendName]*Shared
	keyPairs   map[string]*Shared
	keyServers map[keyServer]*Shared
}

type keyServer struct {
	name, ca string
	port     uint32
}

// NewEstimate returns an empty estimate. size is about the number of its items.
func NewEstimate(limits Limits, size int) *Estimate {
	e := &Estimate{
		limits:     limits,
		items:      make([]*Item, 0, size),
		hostNames:  map[string]int{},
		backends:   make(map[model.BackendName]*Shared, size),
		keyPairs:   map[string]*Shared{},
		keyServers: map[keyServer]*Shared{},
	}
	e.required = &Item{estimate: e}
	return e
}

// Required returns the item for everything that cannot be refused.
func (e *Estimate) Required() *Item { return e.required }

// NewItem adds an item, which must be newer than those before it. hostNames counts its host names once for each listener.
//
// The item is refused at once if its namespace has twice as many host names as could ever fit. The caller must then add
// nothing to it, which keeps the estimate itself from exhausting the operator.
func (e *Estimate) NewItem(namespace string, hostNames int) *Item {
	item := &Item{estimate: e, namespace: namespace}
	budget := e.limits.budget()
	if e.limits.Proxy > 0 {
		// The operator's share is left out, because it depends on the Demand that Select reports.
		budget.Operator = unlimited
	}
	if needed := routeWeight.Times(e.hostNames[namespace] + hostNames); !needed.within(budget.Times(2)) {
		item.Refusal = &Refusal{needed: needed, early: true}
		e.oversized = append(e.oversized, item)
		return item
	}
	e.hostNames[namespace] += hostNames
	e.items = append(e.items, item)
	return item
}

// KeyPair returns the part that holds a certificate and its key.
func (e *Estimate) KeyPair(pair *model.KeyPair) *Shared {
	return getOrAdd(e.keyPairs, pair.Name, func() *Shared { return NewShared(keyPair(pair)) })
}

// Total returns the cost of all that has been admitted.
func (e *Estimate) Total() Cost { return e.total }

// Select sets the Refusal of the items that do not fit. It is called once, after all items have been added.
// The result depends only on the items and their order. An item is refused only if it does not fit beside the admitted ones.
//
// demand is the memory that the operator would need if only the proxies had a limit.
func (e *Estimate) Select() (demand int64) {
	e.required.admit()
	for _, item := range e.items {
		item.admit()
	}
	budget := e.limits.budget()
	refused := e.fit(Cost{Proxy: budget.Proxy, Operator: unlimited})
	demand = e.total.Operator
	if demand > budget.Operator {
		for _, item := range refused {
			item.admit()
		}
		refused = e.fit(budget)
	}

	for _, item := range refused {
		item.Refusal = &Refusal{needed: item.admit()}
		item.withdraw()
	}
	for _, item := range slices.Concat(refused, e.oversized) {
		item.Refusal.used = e.total
		item.Refusal.limits = e.limits
	}
	return demand
}

// fit starts with all items admitted. It withdraws items until the rest fit, and returns those that cannot be admitted again.
func (e *Estimate) fit(budget Cost) (refused []*Item) {
	admitted := e.items
	for !e.total.within(budget) && len(admitted) > 0 {
		// Withdrawing an item also lowers the charges of other namespaces, so they are computed again after each quarter.
		target := Cost{Proxy: max(budget.Proxy, e.total.Proxy/4*3), Operator: max(budget.Operator, e.total.Operator/4*3)}
		withdrawn := map[*Item]bool{}
		// Only exceeded limits count, so that no namespace is refused for memory of which there is enough.
		exceeded := e.total.exceeded(budget)
		for _, item := range refusalOrder(admitted, exceeded) {
			if e.total.within(target) || e.total.exceeded(budget) != exceeded {
				break
			}
			item.withdraw()
			withdrawn[item] = true
			refused = append(refused, item)
		}
		admitted = slices.DeleteFunc(slices.Clone(admitted), func(item *Item) bool { return withdrawn[item] })
	}
	// One large item may have made room for many that were withdrawn before it.
	slices.Reverse(refused)
	return slices.DeleteFunc(refused, func(item *Item) bool { return item.admitWithin(budget) })
}

// refusalOrder sorts admitted items by what their namespace is charged for them and for its older items, largest first.
// A charge is measured as a fraction of the budget.
//
// Some costs arise only from two items together, as when one's routes are copied into the other's virtual hosts. The newer
// item pays for those, so that it cannot push out what was served before it. An item with PaysForCopies counts as the newer one.
func refusalOrder(admitted []*Item, budget Cost) []*Item {
	for _, item := range admitted {
		item.withdraw()
	}
	costs := make(map[*Item]Cost, len(admitted))
	for _, last := range []bool{false, true} {
		for _, item := range admitted {
			if item.PaysForCopies == last {
				costs[item] = item.admit()
			}
		}
	}
	type chargedItem struct {
		item     *Item
		index    int
		fraction float64
	}
	charged := make([]chargedItem, len(admitted))
	byNamespace := map[string]Cost{}
	for i, item := range admitted {
		byNamespace[item.namespace] = byNamespace[item.namespace].Plus(costs[item])
		charged[i] = chargedItem{item: item, index: i, fraction: byNamespace[item.namespace].fractionOf(budget)}
	}
	slices.SortFunc(charged, func(a, b chargedItem) int { return cmp.Or(cmp.Compare(b.fraction, a.fraction), b.index-a.index) })
	order := make([]*Item, len(charged))
	for i, c := range charged {
		order[i] = c.item
	}
	return order
}

// AdmitPlaceholder admits a stand-in for a refused item, which describe fills in. It is called after Select.
// Placeholders have a small reserve of their own, because the admitted items may have used the whole budget.
func (e *Estimate) AdmitPlaceholder(cause *Refusal, describe func(*Item)) bool {
	if cause.early {
		return false
	}
	placeholder := e.NewPlaceholder()
	describe(placeholder)
	return e.AdmitWithReserve(placeholder)
}

// NewPlaceholder returns an item that Select leaves out, so that it displaces no other.
func (e *Estimate) NewPlaceholder() *Item { return &Item{estimate: e} }

// AdmitWithReserve admits an item of NewPlaceholder if it fits in the budget and the reserve. It is called after Select.
func (e *Estimate) AdmitWithReserve(placeholder *Item) bool {
	budget := e.limits.budget()
	reserve := Cost{Proxy: budget.Proxy * placeholderPercent / 100, Operator: budget.Operator * placeholderPercent / 100}
	return placeholder.admitWithin(budget.Plus(reserve))
}
