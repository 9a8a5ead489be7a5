package envoy

import (
	"bytes"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A tableDiff says which hosts and routes differ between an old route configuration and the desired one.
type tableDiff struct {
	// commonHosts are the same in both, have no placeholder, and are in their old order.
	commonHosts []encodedHost
	// changedPaths has, by domain, the paths of the routes that differ in each of the other hosts.
	changedPaths map[string]pathSet
	// changedObjects have an old route that differs. The routes that Gatehouse adds itself count as one object without a name.
	changedObjects sets.Set[string]
	// domainsMayDiffer is true if requests may move between hosts.
	domainsMayDiffer bool
}

func diffTables(old, desired encodedTable) tableDiff {
	diff := tableDiff{changedPaths: map[string]pathSet{}, changedObjects: sets.New[string]()}
	unpaired := desired.hostsByDomain()
	for _, host := range old.hosts {
		domain := host.domain()
		if bytes.Equal(host, unpaired[domain]) && !mayHavePlaceholder(host) {
			diff.commonHosts = append(diff.commonHosts, host)
		} else {
			diff.addChangedHost(host, unpaired[domain])
		}
		delete(unpaired, domain)
	}
	for domain := range unpaired {
		diff.changedPaths[domain] = allPaths
		diff.domainsMayDiffer = true
	}
	return diff
}

// addChangedHost takes a nil desired host for one that is gone.
func (d *tableDiff) addChangedHost(old, desired encodedHost) {
	oldRoutes := old.routes()
	desiredRoutes := desired.routes()
	oldCommon, oldOnly := partitionRoutes(oldRoutes, desiredRoutes)
	desiredCommon, desiredOnly := partitionRoutes(desiredRoutes, oldRoutes)
	paths := pathsOf(slices.Concat(oldOnly, desiredOnly))

	sameSettings := bytes.Equal(old.settings(), desired.settings())
	if !sameSettings || !slices.EqualFunc(oldCommon, desiredCommon, bytes.Equal) {
		// Other settings or another order can change whom any route admits.
		paths = allPaths
	}
	d.changedPaths[old.domain()] = paths
	d.domainsMayDiffer = d.domainsMayDiffer || !sameSettings
	for _, route := range oldOnly {
		d.changedObjects.Insert(objectOfEncoded(route))
	}
}

// partitionRoutes returns the routes that are among the others too, and those that are not.
func partitionRoutes(routes, others [][]byte) (common, only [][]byte) {
	known := make(map[string]bool, len(others))
	for _, route := range others {
		known[string(route)] = true
	}
	for _, route := range routes {
		if known[string(route)] && !mayHavePlaceholder(route) {
			common = append(common, route)
		} else {
			only = append(only, route)
		}
	}
	return common, only
}

// mayHavePlaceholder takes an encoded host or route. A placeholder always counts as a difference, because Restrict removes it,
// and needs the routes around it to decide whether to add it again.
func mayHavePlaceholder(encoded []byte) bool { return bytes.Contains(encoded, []byte(placeholderKey)) }

// removableHosts returns the domains of the common hosts, apart from those that Restrict still reads:
//   - One of them. Otherwise restrictRoutes could find the shared access filters unneeded, and remove them.
//   - Those with a wildcard, because they get the requests of added and removed domains.
//   - One for each distinct route of a changed object, because those tell an edit from a deletion.
func (d *tableDiff) removableHosts() map[string]bool {
	removable := make(map[string]bool, len(d.commonHosts))
	keptRoutes := map[string]bool{}
	for i, host := range d.commonHosts {
		keep := i == 0 || host.hasWildcard()
		for _, route := range host.routes() {
			if d.changedObjects.Has(objectOfEncoded(route)) && !keptRoutes[string(route)] {
				keptRoutes[string(route)] = true
				keep = true
			}
		}
		if !keep {
			removable[host.domain()] = true
		}
	}
	return removable
}

// removableRoutesOf returns a test for the routes of an old or a desired host. Restrict still reads these:
//   - Those that can get the same requests as a route that differs, because they decide where a placeholder goes.
//   - All of a host with a wildcard, if it may get the requests of added and removed domains.
//   - Those of a changed object, because they tell an edit from a deletion.
func (d *tableDiff) removableRoutesOf(host encodedHost) func(route []byte) bool {
	changed := d.changedPaths[host.domain()]
	if d.domainsMayDiffer && host.hasWildcard() {
		changed = allPaths
	}
	return func(route []byte) bool {
		return !d.changedObjects.Has(objectOfEncoded(route)) && !changed.mayOverlap(literalPathOf(route))
	}
}

// A pathSet has sorted results of literalPathOf, of which none is a prefix of another.
type pathSet []string

var allPaths = pathSet{""}

func pathsOf(routes [][]byte) (set pathSet) {
	paths := make([]string, len(routes))
	for i, route := range routes {
		paths[i] = literalPathOf(route)
	}
	slices.Sort(paths)
	for _, path := range paths {
		if len(set) == 0 || !strings.HasPrefix(path, set[len(set)-1]) {
			set = append(set, path)
		}
	}
	return set
}

// mayOverlap reports whether the path is a prefix of one in the set, or has one as its prefix.
func (s pathSet) mayOverlap(path string) bool {
	i, _ := slices.BinarySearch(s, path)
	return i < len(s) && strings.HasPrefix(s[i], path) || i > 0 && strings.HasPrefix(path, s[i-1])
}
