package translate

import (
	"slices"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// Envoy holds a route's guards once for each match and host name, in a configuration that all routes share.
const maxGuardsBytes = 4 << 20

func checkGuardsSize(a *attachment) *problem {
	size := 0
	for _, e := range a.entries {
		for s, c := range e.policies[:guardSections] {
			if c != nil && c.broken[s] == nil {
				size += sizeOf(section(s), &c.guards) * len(a.names)
			}
		}
	}
	if size <= maxGuardsBytes {
		return nil
	}
	return problemf(v1alpha1.ReasonPolicyInvalid, "Its keys, users and addresses come to %d bytes over all its matches and host names, and the limit is %d", size, maxGuardsBytes)
}

// sizeOf estimates the part of a guard that its owner can make large.
func sizeOf(s section, guards *model.Guards) (size int) {
	const entryBytes = 32
	switch s {
	case addressRules:
		return entryBytes * (len(guards.Addresses.Allow) + len(guards.Addresses.Deny))
	case basicAuth:
		return len(guards.BasicAuth.Users)
	case apiKey:
		for _, client := range guards.APIKey.Clients {
			size += entryBytes + len(client.Name) + len(client.Key)
		}
	case jwt:
		size = len(guards.JWT.Keys.Inline)
		for _, claim := range guards.JWT.Required {
			for _, value := range claim.Values {
				size += 2 * (4*entryBytes + len(value))
			}
		}
	}
	return size
}

// checkMatch refuses a match on a header that a guard vouches for. The rule is chosen before any guard has run, so by the client's own word.
func checkMatch(match *model.Match, tiers ...*model.Guards) *problem {
	for _, header := range match.Headers {
		if slices.ContainsFunc(tiers, func(guards *model.Guards) bool { return guards != nil && setsHeader(guards, header.Name) }) {
			return problemf(v1alpha1.ReasonPolicyInvalid, "A rule matches on %s, which a policy sets only after the rule is chosen", header.Name)
		}
	}
	return nil
}

func setsHeader(guards *model.Guards, header string) bool {
	return guards.JWT != nil && slices.ContainsFunc(guards.JWT.Headers, func(h model.ClaimHeader) bool { return h.Header == header }) ||
		guards.APIKey != nil && guards.APIKey.ClientHeader == header ||
		guards.BasicAuth != nil && guards.BasicAuth.UserHeader == header ||
		guards.External != nil && slices.Contains(guards.External.BackendHeaders, header)
}
