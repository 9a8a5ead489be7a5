package model_test

import (
	"slices"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestProtection(t *testing.T) {
	backend := []model.Destination{{Backend: &model.Backend{}}}
	for want, rule := range map[string]*model.Rule{
		"":        {Name: "open", Destinations: backend},
		"policy":  {Name: "guarded", Destinations: backend, Protection: "policy"},
		"failing": {Name: "failing", Destinations: []model.Destination{{}}, Protection: "policy"},
	} {
		route := model.Route{Match: &model.Match{Path: model.Text{Value: "/%c3%a9"}}, Rule: rule}
		port := model.Port{Servers: []model.Server{{Hosts: []model.Host{{Routes: []model.Route{route}}}}}}
		twin, hasTwin := route.CanonicalTwin()
		if rule.ProtectionID() != want || port.HasProtectedHost() != (want != "") || hasTwin != (want != "") {
			t.Errorf("%s has the ID %q; its port is protected: %v; it has a twin: %v", rule.Name, rule.ProtectionID(), port.HasProtectedHost(), hasTwin)
		}
		if hasTwin && twin.Match.Path.Value != "/%C3%A9" {
			t.Errorf("the twin has the path %s", twin.Match.Path.Value)
		}
	}
}

func TestIdentityHeaders(t *testing.T) {
	policy := &model.AccessPolicy{
		JWT:       &model.JWT{Headers: []model.ClaimHeader{{Header: "claim"}}},
		APIKey:    &model.APIKey{Header: "key", ClientHeader: "client"},
		BasicAuth: &model.BasicAuth{UserHeader: "user"},
		External:  &model.ExternalAuth{RequestHeaders: []string{"cookie"}, BackendHeaders: []string{"group"}},
	}
	if got := policy.IdentityHeaders(); !slices.Equal(got, []string{"claim", "client", "user", "group"}) {
		t.Errorf("got %q", got)
	}
}
