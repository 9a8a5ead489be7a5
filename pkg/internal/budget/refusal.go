package budget

import "fmt"

// A Refusal says why an item does not fit.
type Refusal struct {
	needed, used Cost
	limits       Limits
	// atLeast means that the item was refused for the number of its namespace's host names, and that needed is a lower bound.
	atLeast bool
}

// Message returns the numbers and the remedy, for the status of the subject, which is a noun such as "route".
// The numbers are rounded, so that a small change to another object does not rewrite that status.
func (r *Refusal) Message(subject string) string {
	const (
		numbers = "The %s does not fit in the memory of %s. It needs %s %s, and about %s of the %s that %s are in use. "
		remedy  = "Use fewer or smaller routes in this namespace, give host names to routes that have none, or raise %s"
	)
	precision := "about"
	if r.atLeast {
		precision = "at least"
	}
	budget := r.limits.budget()
	if r.limits.Proxy > 0 && (r.atLeast || r.used.Proxy+r.needed.Proxy > budget.Proxy) {
		return fmt.Sprintf(numbers+remedy, subject, "the proxies", precision, rounded(r.needed.Proxy), rounded(r.used.Proxy),
			exact(budget.Proxy), "their limit of "+exact(r.limits.Proxy)+" allows",
			"spec.pod.resources.limits.memory of the GatewayInstance")
	}
	return fmt.Sprintf(numbers+remedy, subject, "the operator", precision, rounded(r.needed.Operator), rounded(r.used.Operator),
		rounded(budget.Operator), "it has for this instance", "the operator's memory limit")
}

func exact(bytes int64) string {
	count, unit := inUnits(bytes)
	return fmt.Sprint(count, " ", unit)
}

// rounded keeps two significant digits.
func rounded(bytes int64) string {
	count, unit := inUnits(bytes)
	scale := int64(1)
	for count/scale >= 100 {
		scale *= 10
	}
	return fmt.Sprint(count/scale*scale, " ", unit)
}

func inUnits(bytes int64) (count int64, unit string) {
	if bytes < 10*miB {
		return (bytes + kiB - 1) / kiB, "KiB"
	}
	return bytes / miB, "MiB"
}
