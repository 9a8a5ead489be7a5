package translate_test

import (
	"slices"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/test/objects"
)

func TestNamespacesTakeTurnsForPlaceholders(t *testing.T) {
	// No such route fits, but its placeholder is small.
	tooLarge := func(namespace, name string, count int, policy string) objects.Routes {
		headers := numbered(16, "{name: h#, value: "+strings.Repeat("a", 500)+"}", ", ")
		rule := "filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [" + headers + "]}}]"
		return objects.Routes{Namespace: namespace, Name: name, Count: count, Hosts: 16, Matches: 2, Rule: rule, Policy: policy}
	}
	open := objects.Routes{Namespace: "b", Name: "open", Count: 1, Match: "{path: {value: /}}"}
	cluster := tenants(open, tooLarge("a", "large", 10, onlyTenNet), tooLarge("b", "public", 10, ""), tooLarge("b", "secret", 1, onlyTenNet))
	result := translateWithin(cluster, budget.Limits{Proxy: 22 * miB}, nil)
	if refused := refusedRoutes(result); len(refused) != 21 || slices.Contains(refused, "open0000") {
		t.Fatalf("refused %v", refused)
	}
	rules := rulesOf(result)
	if rules["HTTPRoute/a/large0000/0"] == nil || rules["HTTPRoute/a/large0009/0"] != nil {
		t.Error("only the older routes of the large tenant should have placeholders")
	}
	if rules["HTTPRoute/b/secret0000/0"] == nil || rules["HTTPRoute/b/open0000/0"].Closed {
		t.Error("the small tenant should have a placeholder, and keep its open rule")
	}
}
