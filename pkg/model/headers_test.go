package model_test

import (
	"slices"
	"testing"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

func TestWhichRouterHeadersAPolicyCanSet(t *testing.T) {
	for name, c := range map[string]struct {
		policy *model.AccessPolicy
		want   []string
	}{
		"no policy":       {},
		"a gRPC service":  {&model.AccessPolicy{External: &model.ExternalAuth{GRPC: true}}, spelling.RouterHeaders},
		"an HTTP service": {&model.AccessPolicy{External: &model.ExternalAuth{BackendHeaders: []string{"X-User"}}}, nil},
		"a claim":         {&model.AccessPolicy{JWT: &model.JWT{Headers: []model.ClaimHeader{{Header: "X-Envoy-Max-Retries"}}}}, []string{spelling.MaxRetriesHeader}},
	} {
		if got := c.policy.RouterHeaders(); !slices.Equal(got, c.want) {
			t.Errorf("%s can set %q, want %q", name, got, c.want)
		}
	}
}

func TestMirrorsGetNoNameForStatistics(t *testing.T) {
	var ordinary, ofRule, ofBackend model.Rule
	name := []model.Header{{Name: spelling.StatNameHeader}}
	ordinary.Headers.Request.Set = []model.Header{{Name: "x-other"}}
	ofRule.Headers.Request.Set = name
	ofBackend.Destinations = make([]model.Destination, 1)
	ofBackend.Destinations[0].Headers.Request.Add = name
	if got := ordinary.WithheldFromMirrors(); got != nil {
		t.Errorf("an ordinary rule withholds %q", got)
	}
	for _, rule := range []model.Rule{ofRule, ofBackend} {
		if got := rule.WithheldFromMirrors(); !slices.Equal(got, []string{spelling.StatNameHeader}) {
			t.Errorf("%+v withholds %q", rule, got)
		}
	}
}
