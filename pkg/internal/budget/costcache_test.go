package budget

import (
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestThePatternOfLookalikesIsBuiltOnce(t *testing.T) {
	costs := uncached.Next()
	allocations := func(hyphens int) float64 {
		policy := &model.AccessPolicy{External: &model.ExternalAuth{BackendHeaders: []string{"x" + strings.Repeat("-a", hyphens)}}}
		want := AccessPolicy(policy, PortTraits{})
		return testing.AllocsPerRun(3, func() {
			if got := costs.accessPolicy(policy, PortTraits{}); got != want {
				t.Errorf("%d hyphens cost %v, want %v", hyphens, got, want)
			}
		})
	}
	if few, many := allocations(1), allocations(40); many > few {
		t.Errorf("a match takes %v allocations with 40 hyphens, and %v with one", many, few)
	}
}
