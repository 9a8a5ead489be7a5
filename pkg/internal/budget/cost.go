// Package budget estimates the memory that a model will take in a proxy and in the operator, and chooses what to refuse if
// that is too much. It works before virtual hosts are built, and its own time and memory do not depend on how often routes
// are copied. It knows only the model, so every translator can use it.
package budget

import "math"

// Cost is an amount of memory in bytes, at its peak during an update.
type Cost struct {
	Proxy, Operator int64
}

// Plus returns the sum of both costs.
func (c Cost) Plus(other Cost) Cost {
	return Cost{Proxy: c.Proxy + other.Proxy, Operator: c.Operator + other.Operator}
}

// Times returns the cost of count copies.
func (c Cost) Times(count int) Cost {
	return Cost{Proxy: c.Proxy * int64(count), Operator: c.Operator * int64(count)}
}

func (c *Cost) add(costs ...Cost) {
	for _, cost := range costs {
		*c = c.Plus(cost)
	}
}

func (c Cost) within(budget Cost) bool {
	return c.Proxy <= budget.Proxy && c.Operator <= budget.Operator
}

// exceeded returns the budget without the limits that the cost keeps to, which are zero in the result.
func (c Cost) exceeded(budget Cost) (exceeded Cost) {
	if c.Proxy > budget.Proxy {
		exceeded.Proxy = budget.Proxy
	}
	if c.Operator > budget.Operator {
		exceeded.Operator = budget.Operator
	}
	return exceeded
}

// fractionOf returns the larger fraction that the cost takes of the budget's limits. A limit of zero does not count.
func (c Cost) fractionOf(budget Cost) float64 {
	fraction := math.Inf(-1)
	if budget.Proxy > 0 {
		fraction = float64(c.Proxy) / float64(budget.Proxy)
	}
	if budget.Operator > 0 {
		fraction = max(fraction, float64(c.Operator)/float64(budget.Operator))
	}
	return fraction
}

// Limits say how much memory one instance's configuration has. Zero means no limit.
type Limits struct {
	// Proxy is the memory limit of Envoy's container.
	Proxy int64
	// OperatorShare is the part of the operator's memory that the instance may use. A Pool computes it.
	OperatorShare int64
}

const (
	kiB = 1 << 10
	miB = 1 << 20

	// unlimited is small enough to be added to and multiplied without an overflow.
	unlimited = math.MaxInt64 / 1024
	// idleProxyBytes is the private memory of an Envoy that has no routes.
	idleProxyBytes = 16 * miB
	// proxyPercent is the share of its limit at which Envoy's overload manager refuses requests.
	proxyPercent = 85
	// placeholderPercent is how far placeholders may exceed the budget.
	placeholderPercent = 5
)

// budget returns what the configuration may cost.
func (l Limits) budget() Cost {
	budget := Cost{Proxy: unlimited, Operator: unlimited}
	if l.Proxy > 0 {
		budget.Proxy = max(min(l.Proxy, unlimited)*proxyPercent/100-idleProxyBytes, miB)
	}
	if l.OperatorShare > 0 {
		budget.Operator = min(l.OperatorShare, unlimited)
	}
	return budget
}
