package envoy

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
)

// restrictRoutes restricts one route configuration, given the desired virtual hosts by domain.
func (r *restrictor) restrictRoutes(old *parsedRoutes, desired map[string]*parsedHost) {
	original := r.marshal(old.RouteConfiguration)
	oldHosts := old.hostsByDomain()
	oldObjects := indexByObject(oldHosts)
	desiredObjects := indexByObject(desired)

	sharedFiltersNeeded := false
	for _, host := range old.hosts {
		var desiredHost *parsedHost
		missing := true
		if domains := host.GetDomains(); len(domains) > 0 {
			desiredHost = mostSpecific(desired, domains[0])
			missing = desired[domains[0]] == nil
		}
		if desiredHost == nil {
			desiredHost = &parsedHost{}
		}
		// A host that had no access policy is closed in any case, because the policy that closes the desired one must be new.
		unreadable := r.incomplete && desiredHost.closed() && host.access != ""
		// The wider host that replaces a missing one may belong to another listener, with other policies.
		if unreadable || r.keepMissing && missing {
			sharedFiltersNeeded = true
			continue
		}
		r.restrictHost(host, desiredHost, oldObjects, desiredObjects)
		r.addPlaceholders(host, desiredHost, "")

		// For the hosts that omitCommonParts has removed, it leaves one that meets this condition.
		if host.access == desiredHost.access || slices.ContainsFunc(host.routes, (*parsedRoute).serves) {
			sharedFiltersNeeded = true
		} else {
			delete(host.TypedPerFilterConfig, chainFilter)
		}
	}
	if !sharedFiltersNeeded {
		delete(old.TypedPerFilterConfig, chainFilter)
	}

	// The requests for a new domain still reach a wider old host.
	for _, domain := range slices.Backward(slices.Sorted(maps.Keys(desired))) {
		if wider := mostSpecific(oldHosts, domain); wider != nil && oldHosts[domain] == nil {
			r.addPlaceholders(wider, desired[domain], domain)
		}
	}

	var newlyProtected []*routev3.VirtualHost
	for _, host := range old.hosts {
		host.Routes = nil
		for _, route := range host.routes {
			host.Routes = append(host.Routes, route.Route)
		}
		if host.GetMetadata().GetFilterMetadata()[spellingFilter].GetFields()[protectedField] == nil && slices.ContainsFunc(host.routes, (*parsedRoute).hasProtection) {
			newlyProtected = append(newlyProtected, host.VirtualHost)
		}
	}
	if len(newlyProtected) > 0 {
		r.checkPaths(old.RouteConfiguration, newlyProtected...)
	}
	if r.marshal(old.RouteConfiguration) != original {
		r.replace(old.GetName(), old.RouteConfiguration)
	}
}

// restrictHost closes or removes the routes of one old host.
func (r *restrictor) restrictHost(host, desiredHost *parsedHost, oldObjects, desiredObjects map[string]*routeObject) {
	if host.closed() {
		for _, route := range desiredHost.routes {
			r.reportClosed(route)
		}
	}
	hostClosed := desiredHost.closed()
	var kept []*parsedRoute
	for _, route := range host.routes {
		switch {
		case route.isPlaceholder():
			// addPlaceholders adds it again if it is still needed, which an incomplete configuration cannot tell.
			if !r.incomplete {
				continue
			}
		case route.object == "":
			if route.serves() && (hostClosed || host.access != desiredHost.access) {
				route.close(fail(false))
			}
		case hostClosed:
			if route.serves() || route.ownAccess != "" {
				route.close(fail(route.isGRPC()))
			}
		default:
			counterparts := r.counterpartRoutes(route, desiredHost, oldObjects[route.object], desiredObjects[route.object])
			if !r.restrictRoute(route, counterparts) {
				continue
			}
		}
		kept = append(kept, route)
	}
	host.routes = kept
}

// restrictRoute closes the route if necessary. It returns false if the route must be removed.
func (r *restrictor) restrictRoute(route *parsedRoute, counterparts []*parsedRoute) (keep bool) {
	if len(counterparts) == 0 && !r.keepMissing {
		if route.serves() && route.ownAccess == "" {
			return false
		}
		// The requests of a protected route must not fall through to a wider, open route. A failing route may have been protected.
		route.close(respond(http.StatusNotFound))
		return true
	}
	// A route that already fails is closed again only to remove its credentials.
	exposed := route.serves() || route.ownAccess != ""
	if exposed && slices.ContainsFunc(counterparts, func(desired *parsedRoute) bool { return r.mustCloseRoute(route, desired) }) {
		route.close(fail(route.isGRPC()))
	}
	if !route.serves() && !route.lacksBackend() {
		for _, desired := range counterparts {
			r.reportClosed(desired)
		}
	}
	return true
}

func (r *restrictor) mustCloseRoute(old, desired *parsedRoute) bool {
	switch {
	case !desired.fails():
		return desired.isBypassedBy(old)
	case !r.incomplete:
		return old.serves() || old.access != desired.access
	case old.ownAccess == "" && r.closedByPolicy[desired.GetName()]:
		return true
	case desired.ownAccess == "":
		// The route may have lost its own filters because a Secret could not be read. Those of its host still count.
		return old.host.access != desired.host.access
	default:
		return old.access != desired.access
	}
}

// counterpartRoutes returns the desired routes that an old route has become. It returns none if the route was deleted.
//
// Matches identify a route better than rule names do, because an unnamed rule is named by its index. A match or a domain
// that is gone counts as edited if the object has gained another in its place, and as deleted otherwise.
func (r *restrictor) counterpartRoutes(route *parsedRoute, desiredHost *parsedHost, old, desired *routeObject) []*parsedRoute {
	if old == nil || desired == nil {
		return nil
	}
	if same := r.successorsAmong(desired.byMatch[route.matchKey], route, desiredHost, old); len(same) > 0 {
		return same
	}
	if indexMayHaveShifted(route, old, desired) {
		return nil
	}
	var edited []*parsedRoute
	for _, candidate := range desired.byRule[route.GetName()] {
		if old.byMatch[candidate.matchKey] == nil {
			edited = append(edited, candidate)
		}
	}
	return r.successorsAmong(edited, route, desiredHost, old)
}

// successorsAmong returns the candidate on the desired host, or else those on the domains that the object has gained.
func (r *restrictor) successorsAmong(candidates []*parsedRoute, route *parsedRoute, desiredHost *parsedHost, old *routeObject) []*parsedRoute {
	var sameHost, newHosts []*parsedRoute
	for _, candidate := range candidates {
		switch {
		case !r.keepMissing && onlyFillsPlaceOf(candidate, route):
		case candidate.host == desiredHost:
			sameHost = append(sameHost, candidate)
		case !old.domains[candidate.host.GetDomains()[0]]:
			newHosts = append(newHosts, candidate)
		}
	}
	if len(sameHost) == 0 {
		return newHosts
	}
	// Two rules of one object can have the same match. Envoy uses the first, but each is compared with its namesake.
	if i := slices.IndexFunc(sameHost, func(candidate *parsedRoute) bool { return candidate.GetName() == route.GetName() }); i >= 0 {
		return sameHost[i : i+1]
	}
	return sameHost[:1]
}

// onlyFillsPlaceOf reports whether desired takes the match of a deleted route, and so is no edit of it.
// For example, an Ingress that deletes the path / gets a root that responds with 404.
func onlyFillsPlaceOf(desired, old *parsedRoute) bool {
	closedEarlier := old.fails() && old.GetName() == desired.GetName()
	return desired.lacksBackend() && !old.lacksBackend() && !closedEarlier
}

// indexMayHaveShifted reports whether the route's rule is unnamed and its object has lost a rule.
func indexMayHaveShifted(route *parsedRoute, old, desired *routeObject) bool {
	_, err := strconv.Atoi(strings.TrimPrefix(route.GetName(), route.object+"/"))
	return err == nil && len(desired.byRule) < len(old.byRule)
}

func (r *parsedRoute) isGRPC() bool { return r.GetMatch().GetGrpc() != nil }

// close replaces the route by one that only responds. Its rate limits stay, because its host's access filters still run.
func (r *parsedRoute) close(response *routev3.Route_DirectResponse) {
	closed := &routev3.Route{Name: r.GetName(), StatPrefix: r.GetStatPrefix(), Match: r.GetMatch(), Action: response}
	closed.Metadata = withMetadata(failingRouteMetadata(closed), limitsKey, r.GetMetadata().GetFilterMetadata()[limitsKey])
	byAddress := agentLimitFilters[beforeAccessFilters]
	if query := r.GetTypedPerFilterConfig()[byAddress]; query != nil {
		closed.TypedPerFilterConfig = perFilter{byAddress: query}
	}
	r.Route = closed
}
