package manifest

import (
	"fmt"
	"slices"
	"strings"
)

// didYouMean returns a hint with the most similar name, or "" if no name is within two edits.
func didYouMean(typed string, names []string) string {
	best := ""
	bestDistance := 3
	for _, name := range names {
		if d := editDistance(strings.ToLower(typed), strings.ToLower(name)); d < bestDistance {
			best = name
			bestDistance = d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(": did you mean %q?", best)
}

// resemblesGroup reports whether each label of a typed API group is close to one of a known group, as when labels are left out.
// Another project's group, such as networking.istio.io, has a label of its own.
func resemblesGroup(typed, known string) bool {
	knownLabels := append(strings.Split(known, "."), "x-k8s", "kubernetes", "sigs", "api", "com", "org")
	return !slices.ContainsFunc(strings.Split(typed, "."), func(label string) bool {
		return !slices.ContainsFunc(knownLabels, func(known string) bool { return editDistance(strings.ToLower(label), known) <= len(known)/4 })
	})
}

// editDistance returns the Levenshtein distance between two strings.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			above := row[j+1]
			row[j+1] = min(diagonal, row[j]+1, above+1)
			diagonal = above
		}
	}
	return row[len(b)]
}
