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

func TestTheKeysOfASecretAreAddedUpOnce(t *testing.T) {
	clients := []model.Client{{Name: "a", Key: "1"}, {Name: "b", Key: "2"}}
	policyOf := func(clients []model.Client) *model.AccessPolicy {
		return &model.AccessPolicy{APIKey: &model.APIKey{Clients: clients}}
	}
	costs := uncached.Next()
	var want Cost
	for count := range len(clients) + 1 {
		want = AccessPolicy(policyOf(clients[:count]), PortTraits{})
		if got := costs.accessPolicy(policyOf(clients[:count]), PortTraits{}); got != want {
			t.Errorf("%d keys cost %v, want %v", count, got, want)
		}
	}
	// Translators never change parsed keys. Here the change shows whether they are read again.
	clients[1].Key = "longer"
	if costs.accessPolicy(policyOf(clients), PortTraits{}) != want {
		t.Error("the keys were added up again")
	}
}
