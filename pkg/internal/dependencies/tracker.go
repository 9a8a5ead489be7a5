// Package dependencies tracks and fetches the objects that a controller's syncs read.
package dependencies

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/translate"
)

// A Tracker knows which owners, such as Gateways, have read which objects, so that a change syncs only those owners.
// A sync tracks an object before it reads it, and prunes what it no longer reads when it is done.
type Tracker struct {
	mu sync.Mutex
	// dependents has slices, because nearly every object has one dependent and a set would take ten times the memory.
	dependents map[translate.Ref][]types.NamespacedName
	owners     map[types.NamespacedName]*reads
}

// reads are the objects that one owner has read.
type reads struct {
	// round counts the owner's completed syncs, and readIn has the round in which each object was last read.
	round  uint32
	readIn map[translate.Ref]uint32
}

// Track records that the owner reads the object.
func (t *Tracker) Track(owner types.NamespacedName, ref translate.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.owners == nil {
		t.owners = map[types.NamespacedName]*reads{}
		t.dependents = map[translate.Ref][]types.NamespacedName{}
	}
	d := t.owners[owner]
	if d == nil {
		d = &reads{readIn: map[translate.Ref]uint32{}}
		t.owners[owner] = d
	}
	count := len(d.readIn)
	d.readIn[ref] = d.round
	if len(d.readIn) > count {
		t.dependents[ref] = append(t.dependents[ref], owner)
	}
}

// Prune drops the objects that the owner has not read since it was last pruned.
func (t *Tracker) Prune(owner types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	d := t.owners[owner]
	if d == nil {
		return
	}
	for ref, round := range d.readIn {
		if round == d.round {
			continue
		}
		delete(d.readIn, ref)
		t.dependents[ref] = slices.DeleteFunc(t.dependents[ref], func(other types.NamespacedName) bool { return other == owner })
		if len(t.dependents[ref]) == 0 {
			delete(t.dependents, ref)
		}
	}
	d.round++
	if len(d.readIn) == 0 {
		delete(t.owners, owner)
	}
}

// NamespacesOf returns the other namespaces of the objects that the owner has read since it was last pruned.
func (t *Tracker) NamespacesOf(owner types.NamespacedName) sets.Set[string] {
	t.mu.Lock()
	defer t.mu.Unlock()
	namespaces := sets.New[string]()
	if d := t.owners[owner]; d != nil {
		for ref, round := range d.readIn {
			if round == d.round && ref.Namespace != owner.Namespace && ref.Namespace != "" {
				namespaces.Insert(ref.Namespace)
			}
		}
	}
	return namespaces
}

// DependentsOf returns the owners that have read the object.
func (t *Tracker) DependentsOf(ref translate.Ref) []types.NamespacedName {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.dependents[ref])
}
