package budget

import (
	"slices"
	"testing"
)

func TestSelectWhenBothBudgetsAreExceeded(t *testing.T) {
	// The items of a tenant are equal, and their costs are in MiB.
	type tenant struct {
		items int
		cost  Cost
	}
	large := tenant{items: 1, cost: Cost{Proxy: 295, Operator: 10}}
	many := func(items int) tenant { return tenant{items: items, cost: Cost{Proxy: 1, Operator: 1}} }
	for name, c := range map[string]struct {
		tenants  []tenant
		admitted []int
	}{
		"the larger fraction loses first":              {[]tenant{large, many(200)}, []int{1, 90}},
		"a budget stops counting once it is kept":      {[]tenant{large, many(80), many(50)}, []int{1, 45, 45}},
		"each tenant is limited by what it needs most": {[]tenant{{100, Cost{Proxy: 10}}, {200, Cost{Operator: 1}}}, []int{41, 100}},
	} {
		t.Run(name, func(t *testing.T) {
			selectWith := func(share int64) (admitted []int, demand int64) {
				e := NewEstimate(Limits{Proxy: 512 * miB, OperatorShare: share * miB}, 0)
				for i, tenant := range c.tenants {
					for range tenant.items {
						e.NewItem(string(rune('a'+i)), 0).Add(tenant.cost.Times(miB))
					}
				}
				demand = e.Select()
				if !e.Total().within(e.limits.budget()) {
					t.Errorf("%v does not fit with a share of %d MiB", e.Total(), share)
				}
				admitted = make([]int, len(c.tenants))
				for _, item := range e.items {
					if item.Refusal == nil {
						admitted[item.namespace[0]-'a']++
					}
				}
				return admitted, demand
			}
			admitted, want := selectWith(100)
			if !slices.Equal(admitted, c.admitted) {
				t.Errorf("admitted %v, want %v", admitted, c.admitted)
			}
			for share := int64(0); share < 500; share += 30 {
				if _, demand := selectWith(share); demand != want {
					t.Errorf("the demand is %d with a share of %d MiB, and %d with 100 MiB", demand, share, want)
				}
			}
		})
	}
}
