package budget

// A costCache holds the costs that one translation has used, and those of the translation before it.
type costCache[K comparable] struct {
	previous, current map[K]Cost
}

func (c *costCache[K]) next() costCache[K] {
	return costCache[K]{previous: c.current, current: map[K]Cost{}}
}

func (c *costCache[K]) remembered(key K, compute func() Cost) Cost {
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
	patterns, headerLists costCache[string]
}

// uncached remembers nothing.
var uncached *RouteCosts

// Next returns costs that reuse what the receiver remembers, and forget those that they do not use. The receiver may be nil.
func (c *RouteCosts) Next() *RouteCosts {
	if c == nil {
		c = &RouteCosts{}
	}
	return &RouteCosts{patterns: c.patterns.next(), headerLists: c.headerLists.next()}
}

func (c *RouteCosts) regex(pattern string) Cost {
	if c == nil {
		return regex(pattern)
	}
	return c.patterns.remembered(pattern, func() Cost { return regex(pattern) })
}
