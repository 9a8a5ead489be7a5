package model_test

import (
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestExpand(t *testing.T) {
	template := append(model.Literal("https://"), model.TemplatePart{Variable: "host"})
	if got := template.Expand(strings.ToUpper); got != "https://HOST" {
		t.Errorf("got %s", got)
	}
}

func TestWhatStepsCanDo(t *testing.T) {
	for name, c := range map[string]struct {
		action            model.Action
		reroutes, refuses bool
	}{
		"return 302":        {action: model.Action{Return: &model.Return{Status: 302}}},
		"return 403":        {action: model.Action{Return: &model.Return{Status: 403}}, refuses: true},
		"rewrite":           {action: model.Action{Rewrite: &model.PathRewrite{}}, reroutes: true},
		"rewrite break":     {action: model.Action{Rewrite: &model.PathRewrite{Flag: model.RewriteBreak}}},
		"rewrite permanent": {action: model.Action{Rewrite: &model.PathRewrite{RedirectStatus: 301}}},
	} {
		steps := []model.Step{{Actions: []model.Action{c.action}}}
		if model.Reroutes(steps) != c.reroutes || model.Refuses(steps) != c.refuses {
			t.Errorf("%s reroutes: %v; it refuses: %v", name, model.Reroutes(steps), model.Refuses(steps))
		}
	}
}

func TestWhatARuleOfAnIngressUses(t *testing.T) {
	rule := &model.NginxRule{
		ServerSteps: []model.Step{{If: []model.Condition{{Variable: "host"}, {Pattern: &model.Pattern{}}}}},
		Steps:       []model.Step{{Actions: []model.Action{{Break: true}, {Rewrite: &model.PathRewrite{Pattern: &model.Pattern{}}}}}},
		Subrequest:  &model.Subrequest{Backend: &model.Backend{}},
		Errors:      &model.CustomErrors{Backend: &model.Backend{}},
	}
	var none *model.NginxRule
	if len(rule.Patterns()) != 2 || len(rule.Backends()) != 2 || none.Backends() != nil {
		t.Errorf("got the patterns %v and the backends %v", rule.Patterns(), rule.Backends())
	}
}
