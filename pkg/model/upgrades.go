package model

import (
	"slices"
	"strings"
)

// ForUpgrades returns the rule for requests that upgrade their connection, such as WebSockets, or nil if r itself suits them.
// The result uses HTTP/1.1 towards HTTP2 backends, because few servers implement upgrades over HTTP/2 (RFC 8441).
// It has no size limit, because what follows an upgrade is not a body.
func (r *Rule) ForUpgrades() *Rule {
	usesHTTP2 := func(d Destination) bool { return d.Backend != nil && d.Backend.Version == HTTP2 }
	if r.GRPC || !r.Forwards() || r.MaxRequestBytes == 0 && !slices.ContainsFunc(r.Destinations, usesHTTP2) {
		return nil
	}
	rule := *r
	rule.MaxRequestBytes = 0
	rule.Destinations = slices.Clone(r.Destinations)
	for i, destination := range rule.Destinations {
		if usesHTTP2(destination) {
			backend := *destination.Backend
			backend.Name.Variant = strings.TrimPrefix(backend.Name.Variant+"-upgrades", "-")
			backend.Version = HTTP1ForUpgrades
			rule.Destinations[i].Backend = &backend
		}
	}
	return &rule
}
