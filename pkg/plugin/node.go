package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// So many children of one node fit a screen.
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

	stale bool
}

// The conditions that tell of a fault where they are True. All others do where they are not.
var negativePolarity = []string{
	string(gatewayv1.ListenerConditionConflicted), string(gatewayv1.ListenerConditionOverlappingTLSConfig),
	string(gatewayv1.RouteConditionPartiallyInvalid), string(gatewayv1.GatewayConditionInsecureFrontendValidationMode),
	v1alpha1.ConditionCertificateExpiring, v1alpha1.ConditionClosed,
}

func isFault(c metav1.Condition) bool {
	// To override a wider policy is how they are meant to be used.
	return c.Type != v1alpha1.ConditionOverridden && (c.Status == metav1.ConditionTrue) == slices.Contains(negativePolarity, c.Type)
}

// nodeFromConditions goes by the gravest of Gateway API's conditions.
func nodeFromConditions(generation int64, conditions []metav1.Condition) *node {
	if len(conditions) == 0 || slices.ContainsFunc(conditions, func(c metav1.Condition) bool { return c.ObservedGeneration != generation }) {
		return &node{Health: healthWaiting, stale: true, Detail: fmt.Sprintf("No operator has reported on generation %d", generation)}
	}
	n := &node{Health: healthGood}
	for _, c := range conditions {
		h := healthBad
		if c.Reason == v1alpha1.ReasonPending {
			h = healthWaiting
		}
		if isFault(c) && severity[h] > severity[n.Health] {
			n.Health, n.Detail = h, c.Reason+": "+c.Message
		} else if c.Type == v1alpha1.ConditionOverridden && n.Health == healthGood {
			n.Detail = c.Message
		}
	}
	return n
}

// describe names a judged node, and puts the facts before its detail.
func (n *node) describe(kind, name string, facts ...string) *node {
	n.Kind, n.Name, n.Detail = kind, name, strings.Join(slices.DeleteFunc(append(facts, n.Detail), func(s string) bool { return s == "" }), "  ")
	return n
}

func (n *node) add(children ...*node) *node {
	n.Children = append(n.Children, children...)
	return n
}

// countUnhealthy counts the nodes that are not good, from this one down.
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

// text leaves out the healthiest of many children.
func (n *node) text(colours palette, indent string) string {
	text := fmt.Sprintf("%s %s\n", colours.paint(n.Health, marks[n.Health]), strings.TrimSpace(line(n.Kind+" "+n.Name+"  "+n.Detail)))
	shown, rest := n.Children, []*node(nil)
	if len(shown) > maxChildrenShown+1 {
		shown = slices.Clone(shown)
		slices.SortStableFunc(shown, func(a, b *node) int {
			return cmp.Or(min(b.countUnhealthy(), 1)-min(a.countUnhealthy(), 1), min(len(b.Children), 1)-min(len(a.Children), 1))
		})
		shown, rest = shown[:maxChildrenShown], shown[maxChildrenShown:]
	}
	for i, child := range shown {
		branch, stem := "├─ ", "│  "
		if i == len(shown)-1 && rest == nil {
			branch, stem = "└─ ", "   "
		}
		text += indent + branch + child.text(colours, indent+stem)
	}
	if rest != nil {
		text += fmt.Sprintf("%s└─ and %d more, with %d that need a look; -o yaml has all\n", indent, len(rest), (&node{Children: rest}).countUnhealthy())
	}
	return text
}
