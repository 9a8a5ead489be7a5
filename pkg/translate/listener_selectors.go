package translate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// selectorCache holds the parsed namespace selectors of listeners. The address identifies one, because objects never change in place.
type selectorCache map[*metav1.LabelSelector]labels.Selector

// namespaceSelector chooses the namespaces whose routes may attach to a listener.
type namespaceSelector struct {
	parsed labels.Selector
	// selected has the outcome for each namespace, because a selector can be large and a namespace can have many routes.
	selected map[string]bool
}

// resolveSelectors sets the selector of each listener that has one. It parses only those that previous does not have.
func resolveSelectors(listeners []*listener, previous selectorCache) selectorCache {
	current := selectorCache{}
	for _, l := range listeners {
		if from, selector := allowedRouteNamespaces(&l.Listener); from == gatewayv1.NamespacesFromSelector {
			parsed := cached(current, previous, selector, func() labels.Selector { return parseSelector(selector) })
			l.selector = &namespaceSelector{parsed: parsed, selected: map[string]bool{}}
		}
	}
	return current
}

// parseSelector turns an invalid selector into one that selects nothing.
func parseSelector(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

func (s *namespaceSelector) selects(namespace string, namespaces namespaceLabels) bool {
	return cached(s.selected, nil, namespace, func() bool { return s.parsed.Matches(namespaces[namespace]) })
}
