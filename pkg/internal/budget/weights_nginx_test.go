package budget

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

// ruleWithHeaders has its own lists, as the rule of each path does, and shares the values.
func ruleWithHeaders(headers []model.TemplateHeader) *model.Rule {
	nginx := &model.NginxRule{Subrequest: &model.Subrequest{Headers: headers}}
	for _, header := range headers {
		nginx.ResponseEdits = append(nginx.ResponseEdits, model.ResponseEdit{Kind: model.EditSet, TemplateHeader: header})
	}
	return &model.Rule{Nginx: nginx}
}

func TestHeadersAreNotEncodedForEachPath(t *testing.T) {
	var headers []model.TemplateHeader
	for i := range 10 {
		headers = append(headers, model.TemplateHeader{Name: fmt.Sprint("x-", i), Value: model.Literal(strings.Repeat("a", 8000))})
	}
	costs := new(NginxCosts).Next()
	costs.rule(ruleWithHeaders(headers))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	const paths = 100
	for range paths {
		costs.rule(ruleWithHeaders(headers))
	}
	runtime.ReadMemStats(&after)
	if perPath := (after.TotalAlloc - before.TotalAlloc) / paths; perPath > 16000 {
		t.Errorf("each path allocates %d bytes for 160,000 bytes of headers", perPath)
	}
}

func TestHeadersCostAsMuchAsInTheJSONOfTheirRule(t *testing.T) {
	value := model.Template{{Text: `{"a":1,<b>}`}, {Variable: "host"}}
	headers := []model.TemplateHeader{
		{Name: "a", Value: value}, {Name: "a", Value: value[:1]}, {Name: "longer", Value: value}, {Name: "a"}, {Name: "a", Value: model.Template{}},
	}
	costs := new(NginxCosts).Next()
	for count := range len(headers) + 1 {
		rule := ruleWithHeaders(headers[:count])
		want := metadataWeight.Times(2).Plus(luaValues(rule.Nginx))
		for range 2 {
			if got := costs.rule(rule); got != want {
				t.Errorf("%d headers cost %v, want %v", count, got, want)
			}
		}
	}
}
