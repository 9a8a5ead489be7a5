package budget

import "gatehouse.dev/gatehouse/pkg/model"

// A costCache holds the costs that one translation has used, and those of the translation before it.
type costCache struct {
	previous, current map[string]Cost
}

func (c *costCache) next() costCache {
	return costCache{previous: c.current, current: map[string]Cost{}}
}

func (c *costCache) remembered(key string, compute func() Cost) Cost {
	cost, found := c.current[key]
	if !found {
		cost, found = c.previous[key]
	}
	if !found {
		cost = compute()
	}
	c.current[key] = cost
	return cost
}

// RouteCosts computes the costs of matches and rules. It remembers those that are slow to compute.
type RouteCosts struct {
	patterns, headerLists costCache
	// clientLists lasts for one translation, or it would keep revoked API keys in memory.
	clientLists map[sliceKey[model.Client]]*Cost
}

// A sliceKey identifies a slice of the model by its address, which is enough because such a slice never changes.
type sliceKey[T comparable] struct {
	first  *T
	length int
}

func keyOf[T comparable](values []T) sliceKey[T] {
	if len(values) == 0 {
		return sliceKey[T]{}
	}
	return sliceKey[T]{first: &values[0], length: len(values)}
}

// uncached remembers nothing.
var uncached *RouteCosts

// Next returns costs that reuse the receiver's expressions, and forget those that they do not use. The receiver may be nil.
func (c *RouteCosts) Next() *RouteCosts {
	if c == nil {
		c = &RouteCosts{}
	}
	return &RouteCosts{patterns: c.patterns.next(), headerLists: c.headerLists.next(), clientLists: map[sliceKey[model.Client]]*Cost{}}
}

func (c *RouteCosts) regex(pattern string) Cost {
	if c == nil {
		return regex(pattern)
	}
	return c.patterns.remembered(pattern, func() Cost { return regex(pattern) })
}

func (c *RouteCosts) clients(list []model.Client) Cost {
	if c == nil {
		return clients(list)
	}
	return *getOrAdd(c.clientLists, keyOf(list), func() *Cost { return new(clients(list)) })
}
