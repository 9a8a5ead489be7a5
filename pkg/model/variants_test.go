package model_test

import (
	"fmt"
	"slices"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestPreflightVariants(t *testing.T) {
	headers := func(name string) []model.Field { return []model.Field{{Name: name, Text: model.Text{Value: "1"}}} }
	for name, c := range map[string]struct {
		match model.Match
		want  []string
	}{
		"only a path":            {},
		"a header of preflights": {match: model.Match{Headers: headers("origin")}},
		"a method":               {model.Match{Method: "PUT"}, []string{"PUT"}},
		"a safelisted header":    {model.Match{Headers: headers("content-type")}, []string{".+"}},
		"a method and a header":  {model.Match{Method: "PUT", Headers: headers("x-a")}, []string{"PUT x-a", "PUT access-control-request-headers"}},
	} {
		var got []string
		for _, variant := range (model.Route{Match: &c.match, Rule: &model.Rule{CORS: &model.CORS{Origins: []string{"https://*.test"}}}}).Variants()[1:] {
			text := variant.Match.Headers[1].Value
			for _, header := range variant.Match.Headers[2:] {
				text += fmt.Sprint(" ", header.Name)
			}
			got = append(got, text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s gives %q, want %q", name, got, c.want)
		}
	}
}

func TestASizeLimitIsLiftedOnlyForUpgrades(t *testing.T) {
	rule := &model.Rule{MaxRequestBytes: 1, Destinations: []model.Destination{{Backend: &model.Backend{}}}}
	if upgrades := rule.ForUpgrades(); upgrades == nil || upgrades.MaxRequestBytes != 0 || rule.MaxRequestBytes != 1 || rule.ForGRPCStreams() != nil {
		t.Errorf("the rule %+v gives %+v", rule, upgrades)
	}
	rule.GRPC = true
	if rule.ForUpgrades() != nil || rule.ForGRPCStreams().MaxMessageBytes != 1 {
		t.Error("a gRPC rule has no upgrades, and limits each message")
	}
}
