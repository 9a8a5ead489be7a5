package model

import "gatehouse.dev/gatehouse/pkg/internal/proxypod"

// AgentNeeds says what an instance needs from its proxies' agents. The zero value is nothing.
type AgentNeeds struct {
	// Authenticates is true if the agents check passwords or sessions, and SharesLimits if they count for the whole instance.
	Authenticates, SharesLimits bool
	// Providers are those on which the agents report.
	Providers []proxypod.Provider
	// Store is nil if there is none, or if StoreProblem says why it cannot be used.
	Store        *proxypod.Store
	StoreProblem string
}
