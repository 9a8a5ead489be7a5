// Package translate turns a Gateway and the objects attached to it into a model and statuses.
//
// Read copies those objects from listers into an Input. Translate is a pure function of that Input.
//
// Envoy rejects a configuration as a whole, so one bad value would block every route of the Gateway.
// This package therefore validates everything that Envoy could reject, and reports it on the object that has it.
package translate

import (
	"cmp"
	"time"
)

// Translate computes the model and the statuses of a Gateway. It does not fail: invalid input is reported in the statuses.
//
// It is pure, and changes neither input nor previous. previous is the last Result for the same Gateway, or nil.
// It supplies the last good key pairs, parsed certificates, credentials and selectors, the owners of host names,
// and what has not changed in routes.
func Translate(input *Input, previous *Result, now time.Time) *Result {
	if previous == nil {
		previous = &Result{}
	}

	// The Gateway's own fields, and the listeners of the Gateway and its ListenerSets.
	infra := translateInfrastructure(&input.gateway.Spec)
	parents := buildParents(input.gateway, input.listenerSets, input.namespaces)
	gateway := parents[0]
	gateway.rejected = cmp.Or(infra.invalidAddress, infra.invalidMetadata)
	listeners := listenersOf(parents)
	selectors := resolveSelectors(listeners, previous.selectors)
	if input.HidesUDPRoutes {
		reportHiddenUDPRoutes(listeners)
	}
	if input.SharedWithIngresses {
		reservePortsOfIngresses(parents[1:])
	}

	// Certificates, backends and TrafficPolicies are resolved when a listener or a route first uses them.
	certificates := newCertificateResolver(input, previous.certificates, now)
	clientCertificate := certificates.clientCertificate(input.gateway)
	tlsPolicies := newTLSPolicyResolver(certificates, clientCertificate)
	backends := newBackendResolver(input, tlsPolicies)
	policies := newPolicyResolver(policyDependencies{
		gateway:      gateway.ref,
		secrets:      input.Secrets,
		hasEndpoints: input.hasEndpoints,
		certificates: certificates,
		backends:     backends,
		previous:     previous.sections,
		current:      newSectionCache(),
	})
	class := policies.forClass(input.classPolicy)
	gatewayPolicies := applyListenerPolicies(listeners, class, policies.forTarget(gateway.ref, input.gateway.Labels, input.gatewayPolicies))

	// Who gets each host name and port.
	owners := resolveHostClaims(input, parents, previous.hostOwners)
	resolveConflicts(parents)
	resolveListenerTLS(listeners, input.gateway, certificates)

	// Routes, and then the model.
	costs := previous.costs.Next()
	routes, routeCache := translateRoutes(input.routes, previous.routeCache, backends, policies, costs)
	routes, memory := applyBudget(input, parents, gatewayPolicies, routes, backends.built, costs)
	statuses := attachRoutes(routes, parents, input.namespaces, backends.built)
	warnOfSharedHosts(statuses, listeners, owners)
	ports := buildPorts(listeners, gatewayPolicies)
	unreachable := warnOfUnreachableRules(statuses, listeners, ports)

	// The status of a policy is known only after everything that it could apply to.
	tlsPolicies.addStatuses(statuses, gateway.ref)
	policies.addStatuses(statuses, gateway.ref)

	return &Result{
		Ports:             ports,
		Labels:            infra.labels,
		Annotations:       infra.annotations,
		Addresses:         infra.addresses,
		Verdicts:          statuses,
		RecheckAt:         certificates.clock.recheckAt,
		Memory:            memory,
		Agents:            agentNeeds(input, policies),
		classProblem:      class.problem(),
		ignored:           ignoredInGateway(input.gateway, listeners),
		unreachable:       unreachable,
		gateway:           gateway,
		listenerSets:      parents[1:],
		routes:            routes,
		clientCertificate: clientCertificate,
		routeCache:        routeCache,
		costs:             costs,
		sections:          policies.deps.current,
		selectors:         selectors,
		hostOwners:        owners,
		certificates:      certificates.current,
	}
}
