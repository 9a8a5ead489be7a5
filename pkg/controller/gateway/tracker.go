package gateway

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/translate"
)

// A dependencyTracker knows which Gateways have read which objects, so that a change syncs only those Gateways.
// A sync tracks an object before it reads it, and prunes what it no longer reads when it is done.
type dependencyTracker struct {
	mu sync.Mutex
	// dependents has slices, because nearly every object has one dependent and a set would take ten times the memory.
	dependents map[translate.Ref][]types.NamespacedName
	gateways   map[types.NamespacedName]*dependencies
}

// dependencies are the objects that one Gateway has read.
type dependencies struct {
	// round counts the Gateway's completed syncs, and readIn has the round in which each object was last read.
	round  uint32
	readIn map[translate.Ref]uint32
}

func (t *dependencyTracker) track(gateway types.NamespacedName, ref translate.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.gateways == nil {
		t.gateways = map[types.NamespacedName]*dependencies{}
		t.dependents = map[translate.Ref][]types.NamespacedName{}
	}
	d := t.gateways[gateway]
	if d == nil {
		d = &dependencies{readIn: map[translate.Ref]uint32{}}
		t.gateways[gateway] = d
	}
	count := len(d.readIn)
	d.readIn[ref] = d.round
	if len(d.readIn) > count {
		t.dependents[ref] = append(t.dependents[ref], gateway)
	}
}

// prune drops the objects that the Gateway has not read since it was last pruned.
func (t *dependencyTracker) prune(gateway types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	d := t.gateways[gateway]
	if d == nil {
		return
	}
	for ref, round := range d.readIn {
		if round == d.round {
			continue
		}
		delete(d.readIn, ref)
		t.dependents[ref] = slices.DeleteFunc(t.dependents[ref], func(other types.NamespacedName) bool { return other == gateway })
		if len(t.dependents[ref]) == 0 {
			delete(t.dependents, ref)
		}
	}
	d.round++
	if len(d.readIn) == 0 {
		delete(t.gateways, gateway)
	}
}

// namespacesOf returns the other namespaces of the objects that the Gateway has read since it was last pruned.
func (t *dependencyTracker) namespacesOf(gateway types.NamespacedName) sets.Set[string] {
	t.mu.Lock()
	defer t.mu.Unlock()
	namespaces := sets.New[string]()
	if d := t.gateways[gateway]; d != nil {
		for ref, round := range d.readIn {
			if round == d.round && ref.Namespace != gateway.Namespace && ref.Namespace != "" {
				namespaces.Insert(ref.Namespace)
			}
		}
	}
	return namespaces
}

func (t *dependencyTracker) dependentsOf(ref translate.Ref) []types.NamespacedName {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.dependents[ref])
}
