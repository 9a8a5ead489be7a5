package budget

import "slices"

// InTurns returns the order in which refused objects, given oldest first, get their placeholders. Each namespace's oldest object
// comes before any namespace's second, so that one tenant's many placeholders cannot use up the reserve.
func InTurns[T any](objects []T, namespaceOf func(T) string) []T {
	var turns [][]T
	taken := map[string]int{}
	for _, object := range objects {
		namespace := namespaceOf(object)
		turn := taken[namespace]
		taken[namespace]++
		if turn == len(turns) {
			turns = append(turns, nil)
		}
		turns[turn] = append(turns[turn], object)
	}
	return slices.Concat(turns...)
}
