package explain

import (
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// explainHostPolicies reports whether the host redirects the request to HTTPS. Otherwise it notes the sections that do not apply.
func (e *explanation) explainHostPolicies(host model.Host) (redirected bool) {
	redirect := host.HTTPSRedirect
	secure := strings.HasPrefix(strings.ToLower(e.header.Get("X-Forwarded-Proto")), "https")
	exempt := host.ExemptPaths().Includes(e.path)
	if redirect != nil && !secure && !exempt {
		e.Policies = slices.DeleteFunc(e.Policies, func(p Policy) bool { return p.Section != "httpsRedirect" })
		e.setOutcome(int(redirect.Status), "%d to the same URL over HTTPS", redirect.Status)
		return true
	}
	for _, policy := range e.Policies {
		if policy.Section == "httpsRedirect" || exempt && translate.IsAccessRule(policy.Section) || !exempt && policy.Section == "exemptPaths" {
			e.skipped = append(e.skipped, policy)
		}
	}
	e.Policies = slices.DeleteFunc(e.Policies, func(p Policy) bool { return slices.Contains(e.skipped, p) })
	return false
}
