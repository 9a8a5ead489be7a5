package translate

import (
	"slices"
	"testing"
)

// SectionClusterNameIDs returns the clusterNameID of every entry of policySections, by name.
func SectionClusterNameIDs() map[string]int {
	ids := map[string]int{}
	for _, section := range policySections {
		ids[section.name] = section.clusterNameID
	}
	return ids
}

// ReversePolicySections reverses the table of sections until the test ends.
func ReversePolicySections(t *testing.T) {
	slices.Reverse(policySections[:])
	t.Cleanup(func() { slices.Reverse(policySections[:]) })
}
