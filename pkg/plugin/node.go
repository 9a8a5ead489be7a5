package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/conditions"
)

// maxChildrenShown limits the children of a node in text output, so that the tree fits on a screen.
const maxChildrenShown = 8

type health string

const (
	healthGood    health = "Good"
	healthWaiting health = "Waiting"
	healthBad     health = "Bad"
)

var (
	marks    = map[health]string{healthGood: "✓", healthWaiting: "…", healthBad: "✗"}
	severity = map[health]int{healthWaiting: 1, healthBad: 2}
)

// A node is one line of the status tree.
type node struct {
	Kind     string  `json:"kind"`
	Name     string  `json:"name"`
	Health   health  `json:"health"`
	Detail   string  `json:"detail,omitempty"`
	Children []*node `json:"children,omitempty"`

	// stale is true if the object's status does not describe its current generation.
	stale bool
	// reason and cause are those of the condition that decides the health.
	reason, cause string
	// onlyWarned is true if the object has conditions, and none of them is an error.
	onlyWarned bool
}

// nodeFromConditions returns a node whose health and detail come from the most severe of the conditions.
func nodeFromConditions(generation int64, stored []metav1.Condition) *node {
	outdated := func(c metav1.Condition) bool { return c.ObservedGeneration != generation }
	if len(stored) == 0 || slices.ContainsFunc(stored, outdated) {
		cause := fmt.Sprintf("No operator has reported on generation %d", generation)
		return &node{Health: healthWaiting, stale: true, Detail: cause, reason: v1alpha1.ReasonPending, cause: cause}
	}
	n := &node{Health: healthGood, onlyWarned: !slices.ContainsFunc(stored, conditions.IsError)}
	for _, c := range stored {
		h := healthBad
		if c.Reason == v1alpha1.ReasonPending {
			h = healthWaiting
		}
		if conditions.IsProblem(c) && severity[h] > severity[n.Health] {
			n.Health = h
			n.Detail = c.Reason + ": " + c.Message
			n.reason = c.Reason
			n.cause = c.Message
		} else if conditions.IsInformational(c) && n.Health == healthGood {
			n.Detail = c.Message
		}
	}
	// The line has room for one problem, and each warning has a remedy of its own.
	for i, c := range stored {
		repeated := slices.ContainsFunc(stored[:i], func(earlier metav1.Condition) bool { return earlier.Message == c.Message })
		if conditions.IsWarning(c) && conditions.IsProblem(c) && c.Message != n.cause && !repeated {
			n.add(&node{Kind: "Warning", Name: c.Reason, Health: healthBad, Detail: c.Message})
		}
	}
	return n
}

// describe sets the node's kind and name, and puts the facts in front of its detail.
func (n *node) describe(kind, name string, facts ...string) *node {
	n.Kind = kind
	n.Name = name
	n.Detail = strings.Join(slices.DeleteFunc(append(facts, n.Detail), func(s string) bool { return s == "" }), "  ")
	return n
}

func (n *node) add(children ...*node) *node {
	n.Children = append(n.Children, children...)
	return n
}

// countUnhealthy counts the nodes in this subtree whose health is not good.
func (n *node) countUnhealthy() int {
	count := min(severity[n.Health], 1)
	for _, child := range n.Children {
		count += child.countUnhealthy()
	}
	return count
}

func (n *node) hasStaleStatus() bool {
	return n.stale || slices.ContainsFunc(n.Children, (*node).hasStaleStatus)
}

func needAttention(count int) string {
	if count == 1 {
		return "1 item needs attention"
	}
	return fmt.Sprintf("%d items need attention", count)
}

// text renders the subtree. If a node has too many children, it omits the healthiest ones.
func (n *node) text(colours palette, indent string) string {
	text := fmt.Sprintf("%s %s\n", colours.paint(n.Health, marks[n.Health]), strings.TrimSpace(singleLine(n.Kind+" "+n.Name+"  "+n.Detail)))
	shown := n.Children
	var rest []*node
	if len(shown) > maxChildrenShown+1 {
		shown = slices.Clone(shown)
		slices.SortStableFunc(shown, func(a, b *node) int {
			return cmp.Or(min(b.countUnhealthy(), 1)-min(a.countUnhealthy(), 1), min(len(b.Children), 1)-min(len(a.Children), 1))
		})
		rest = shown[maxChildrenShown:]
		shown = shown[:maxChildrenShown]
	}
	for i, child := range shown {
		branch := "├─ "
		stem := "│  "
		if i == len(shown)-1 && rest == nil {
			branch = "└─ "
			stem = "   "
		}
		text += indent + branch + child.text(colours, indent+stem)
	}
	if rest != nil {
		unhealthy := needAttention((&node{Children: rest}).countUnhealthy())
		text += fmt.Sprintf("%s└─ and %d more, where %s; use -o yaml to see all\n", indent, len(rest), unhealthy)
	}
	return text
}
