package budget

// A costCache holds the costs that one translation has used, and those of the translation before it.
type costCache struct {
	previous, current map[string]Cost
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

// RouteCosts computes the costs of matches and rules. It remembers those of regular expressions, which are slow to compute.
type RouteCosts struct {
	costCache
}

// uncached remembers nothing.
var uncached *RouteCosts

// Next returns costs that reuse the receiver's expressions, and forget those that they do not use. The receiver may be nil.
func (c *RouteCosts) Next() *RouteCosts {
	next := &RouteCosts{costCache{current: map[string]Cost{}}}
	if c != nil {
		next.previous = c.current
	}
	return next
}

func (c *RouteCosts) regex(pattern string) Cost {
	if c == nil {
		return regex(pattern)
	}
	return c.remembered(pattern, func() Cost { return regex(pattern) })
}
