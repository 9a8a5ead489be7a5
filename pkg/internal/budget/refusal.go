package budget

import "fmt"

// A Refusal says why an item does not fit.
type Refusal struct {
	needed, used Cost
	limits       Limits
	// early means that the item was refused for the number of its namespace's host names.
	// needed is then a lower bound for the item and the older ones of its namespace.
	early bool
}

// Message returns the numbers and the remedy, for the status of the subject, which is a noun such as "route".
// The numbers are rounded, so that a small change to another object does not rewrite that status.
func (r *Refusal) Message(subject string) string {
	const format = "The %s does not fit in the memory of %s. %s. " +
		"Use fewer or smaller routes in this namespace, give host names to routes that have none, or raise %s"
	budget := r.limits.budget()
	if r.limits.Proxy > 0 && (r.early || r.used.Proxy+r.needed.Proxy > budget.Proxy) {
		available := exact(budget.Proxy) + " that their limit of " + exact(r.limits.Proxy) + " allows"
		numbers := r.numbers(r.needed.Proxy, r.used.Proxy, available)
		return fmt.Sprintf(format, subject, "the proxies", numbers, "spec.pod.resources.limits.memory of the GatewayInstance")
	}
	numbers := r.numbers(r.needed.Operator, r.used.Operator, rounded(budget.Operator)+" that it has for this instance")
	return fmt.Sprintf(format, subject, "the operator", numbers, "the operator's memory limit")
}

func (r *Refusal) numbers(needed, used int64, available string) string {
	if r.early {
		return fmt.Sprintf("Together with the older objects of its namespace it needs at least %s, which is more than the %s", rounded(needed), available)
	}
	return fmt.Sprintf("It needs about %s, and about %s of the %s are in use", rounded(needed), rounded(used), available)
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
