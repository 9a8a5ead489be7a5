package translate

import (
	"slices"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// maxAccessRulesBytes limits one route's access rules. Envoy holds a copy of them for each match and host name,
// in a configuration that all routes share.
const maxAccessRulesBytes = 4 << 20

func checkAccessRulesSize(matches []routeMatch, hostCount int) *problem {
	size := 0
	for _, match := range matches {
		for _, attachment := range match.policies {
			if attachment != nil {
				size += attachment.compiled.size * hostCount
			}
		}
	}
	if size <= maxAccessRulesBytes {
		return nil
	}
	return problemf(v1alpha1.ReasonPolicyInvalid,
		"The route's access policies take %d bytes across all its matches and host names, which exceeds the limit of %d",
		size, maxAccessRulesBytes)
}

// checkMatchedHeaders rejects a match on a header that an access rule sets, such as the name of the authenticated user.
// Envoy chooses the rule before it authenticates, so the match would see a value that the client made up.
func checkMatchedHeaders(match *model.Match, listenerRules, routeRules *model.AccessPolicy) *problem {
	for _, header := range match.Headers {
		if slices.Contains(listenerRules.IdentityHeaders(), header.Name) || slices.Contains(routeRules.IdentityHeaders(), header.Name) {
			return problemf(v1alpha1.ReasonPolicyInvalid,
				"A rule matches on the header %s, but an access policy sets that header only after the rule is chosen", header.Name)
		}
	}
	return nil
}
