package envoy

import (
	"bytes"
	"net/http"
	"slices"
	"sync"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
)

// omittedRoutes takes the place of each run of routes that is left out of an old host. Restrict neither edits nor moves it.
var omittedRoutes = sync.OnceValue(func() []byte {
	match := &routev3.RouteMatch{PathSpecifier: &routev3.RouteMatch_Path{Path: "omitted"}}
	return new(builder).pack(&routev3.Route{Name: "omitted", Match: match, Action: respond(http.StatusNotFound)}).GetValue()
})

// omittedParts has what is needed to make an old route configuration whole again.
type omittedParts struct {
	// hosts are all of its hosts, as they were.
	hosts []encodedHost
	// runs has, by domain, the routes that each omittedRoutes of a host stands for.
	runs map[string][]routeRun
}

type routeRun [][]byte

// omitCommonParts returns both tables without the hosts and routes that they have in common, apart from those that Restrict still reads.
func omitCommonParts(old, desired encodedTable) (smallerOld, smallerDesired encodedTable, omitted omittedParts) {
	diff := diffTables(old, desired)
	omitted = omittedParts{hosts: old.hosts, runs: map[string][]routeRun{}}
	smallerOld.settings = old.settings
	smallerDesired.settings = desired.settings

	removable := diff.removableHosts()
	for _, host := range old.hosts {
		if domain := host.domain(); !removable[domain] {
			host, omitted.runs[domain] = replaceRuns(host, diff.removableRoutesOf(host))
			smallerOld.hosts = append(smallerOld.hosts, host)
		}
	}
	for _, host := range desired.hosts {
		if !removable[host.domain()] {
			host = host.withRoutes(slices.DeleteFunc(host.routes(), diff.removableRoutesOf(host)))
			smallerDesired.hosts = append(smallerDesired.hosts, host)
		}
	}
	return smallerOld, smallerDesired, omitted
}

// replaceRuns returns the host with omittedRoutes in place of each run of removable routes, and those runs.
func replaceRuns(host encodedHost, removable func(route []byte) bool) (encodedHost, []routeRun) {
	var kept [][]byte
	var runs []routeRun
	inRun := false
	for _, route := range host.routes() {
		switch {
		case !removable(route):
			kept = append(kept, route)
			inRun = false
		case inRun:
			runs[len(runs)-1] = append(runs[len(runs)-1], route)
		default:
			kept = append(kept, omittedRoutes())
			runs = append(runs, routeRun{route})
			inRun = true
		}
	}
	return host.withRoutes(kept), runs
}

// restore gives every host and route its old place, so that the result has the same version as if nothing had been left out.
func (o omittedParts) restore(edited encodedTable) encodedTable {
	editedHosts := edited.hostsByDomain()
	edited.hosts = slices.Clone(o.hosts)
	for i, whole := range o.hosts {
		if host, found := editedHosts[whole.domain()]; found {
			edited.hosts[i] = restoreRuns(host, o.runs[whole.domain()])
		}
	}
	return edited
}

func restoreRuns(host encodedHost, runs []routeRun) encodedHost {
	var routes [][]byte
	for _, route := range host.routes() {
		if len(runs) > 0 && bytes.Equal(route, omittedRoutes()) {
			routes = append(routes, runs[0]...)
			runs = runs[1:]
		} else {
			routes = append(routes, route)
		}
	}
	return host.withRoutes(routes)
}
