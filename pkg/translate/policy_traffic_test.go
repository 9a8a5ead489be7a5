package translate_test

import (
	"slices"
	"testing"
)

func TestARateLimitIsNamedByItsTargetAndContent(t *testing.T) {
	const byUser = `{requests: 3, per: Hour, by: Header, header: X-User}`
	const byUserName = "HTTPRoute ns/web 3/3600s by header x-user"
	for limits, want := range map[string][]string{
		byUser:                 {byUserName},
		byUser + ", " + byUser: {byUserName},
		`{requests: 3, per: Hour}, {requests: 4, per: Minute, by: ClientAddress}, ` + byUser: {
			"HTTPRoute ns/web 3/3600s", "HTTPRoute ns/web 4/60s by address", byUserName,
		},
	} {
		var got []string
		for _, limit := range rulesOf(translateWeb(policy("p", "{kind: HTTPRoute, name: web}", "rateLimits: ["+limits+"]")))[webRule].Limits {
			got = append(got, limit.Name)
			if limit.Namespace != "ns" {
				t.Errorf("%s has the namespace %q", limit.Name, limit.Namespace)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", limits, got, want)
		}
	}
}
