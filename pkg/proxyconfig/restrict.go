package proxyconfig

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// A restrictor takes out of an earlier configuration what must no longer be served. It lasts for one Sync.
type restrictor struct {
	permits func(model.Grant) bool
	// newer is the configuration that is being held back. It may be nil.
	newer   *xds.Snapshot
	options envoy.RestrictOptions
	closed  []string
	// A restriction of thousands of routes takes tens of milliseconds, so those of the last Sync are used again.
	previous, current restrictions
}

type restrictions map[restrictionKey]restriction

// A restrictionKey without a newerVersion stands for the withdrawal of ReferenceGrants.
type restrictionKey struct {
	version, newerVersion   string
	incomplete, keepMissing bool
	// newerVersion does not imply these, because a server or a rule looks the same whatever closes it.
	unrouted, closedByPolicy string
	// credentials stands for the result of withCredentialsOf.
	credentials bool
}

type restriction struct {
	snapshot    *xds.Snapshot
	closedRules []string
	// permitted has the grants that a withdrawal depends on.
	permitted map[model.Grant]bool
}

func restrictOptionsFor(source Source) envoy.RestrictOptions {
	if source.Kind != SourceUnknown {
		return envoy.RestrictOptions{}
	}
	options := envoy.RestrictOptions{
		Incomplete:     true,
		KeepMissing:    source.LacksNamespaces,
		ClosedByPolicy: map[string]bool{},
		Unrouted:       envoy.UnroutedServers(source.Gateway.Ports),
	}
	for _, port := range source.Gateway.Ports {
		for _, server := range port.Servers {
			if server.Nginx != nil && server.Name != "" && server.Name != model.AnyHost {
				continue // It has the same hosts as the default server.
			}
			for _, host := range server.Hosts {
				for _, route := range host.Routes {
					if route.Rule.Closed {
						options.ClosedByPolicy[route.Rule.Name] = true
					}
				}
			}
		}
	}
	return options
}

// restrict always removes what needs a withdrawn ReferenceGrant. That is another namespace's decision, so no pause may delay it.
func (r *restrictor) restrict(snapshot *xds.Snapshot) *xds.Snapshot {
	if r.newer != nil {
		snapshot = r.restrictTo(snapshot, r.newer, r.options)
	}
	key := restrictionKey{version: snapshot.Version()}
	result, found := r.cached(key)
	for grant, permitted := range result.permitted {
		found = found && r.permits(grant) == permitted
	}
	if !found {
		result.permitted = map[model.Grant]bool{}
		resources, err := envoy.Withdraw(snapshot.Resources(), func(grant model.Grant) bool {
			if _, asked := result.permitted[grant]; !asked {
				result.permitted[grant] = r.permits(grant)
			}
			return result.permitted[grant]
		})
		// Only a resource that cannot be decoded fails, and Envoy would reject that one too.
		utilruntime.HandleError(err)
		result.snapshot = snapshotOr(resources, snapshot)
	}
	return r.use(key, result, snapshot)
}

// restrictQuietly restricts a snapshot, also to the desired one. Either may be nil.
// It reports no closed rule, because no proxy is being sent the result.
func (r *restrictor) restrictQuietly(snapshot, desired *xds.Snapshot) *xds.Snapshot {
	if snapshot == nil || snapshot.Version() == desired.Version() {
		return snapshot
	}
	defer func(closed []string) { r.closed = closed }(r.closed)
	// A hold has made the desired snapshot in this way, so the two may now be equal.
	snapshot = r.restrict(snapshot)
	if desired == nil || snapshot.Version() == desired.Version() {
		return snapshot
	}
	return r.restrictTo(snapshot, desired, envoy.RestrictOptions{})
}

// restrictTo closes the routes whose access policy differs in the newer configuration, and removes what that lacks.
func (r *restrictor) restrictTo(snapshot, newer *xds.Snapshot, options envoy.RestrictOptions) *xds.Snapshot {
	key := restrictionKey{
		version:        snapshot.Version(),
		newerVersion:   newer.Version(),
		incomplete:     options.Incomplete,
		keepMissing:    options.KeepMissing,
		unrouted:       strings.Join(options.Unrouted, " "),
		closedByPolicy: strings.Join(slices.Sorted(maps.Keys(options.ClosedByPolicy)), " "),
	}
	result, found := r.cached(key)
	if !found {
		restricted, err := envoy.Restrict(snapshot.Resources(), newer.Resources(), options)
		utilruntime.HandleError(err)
		result = restriction{snapshot: snapshotOr(restricted.Resources, snapshot), closedRules: restricted.ClosedRules}
	}
	return r.use(key, result, snapshot)
}

// withCredentialsOf gives the snapshot's routes the API keys, users and address ranges that they have in the newer one.
func (r *restrictor) withCredentialsOf(snapshot, newer *xds.Snapshot) *xds.Snapshot {
	key := restrictionKey{version: snapshot.Version(), newerVersion: newer.Version(), credentials: true}
	result, found := r.cached(key)
	if !found {
		resources, err := envoy.WithCredentialsOf(snapshot.Resources(), newer.Resources())
		utilruntime.HandleError(err)
		result.snapshot = snapshotOr(resources, snapshot)
	}
	return r.use(key, result, snapshot)
}

func (r *restrictor) cached(key restrictionKey) (result restriction, found bool) {
	if result, found = r.current[key]; !found {
		result, found = r.previous[key]
	}
	return result, found
}

// use keeps the restriction of a snapshot for the next Sync, and returns the restricted snapshot.
func (r *restrictor) use(key restrictionKey, result restriction, snapshot *xds.Snapshot) *xds.Snapshot {
	if r.current == nil {
		r.current = restrictions{}
	}
	r.current[key] = result
	r.closed = append(r.closed, result.closedRules...)
	if result.snapshot.Version() == snapshot.Version() {
		return snapshot
	}
	return result.snapshot
}

func (r *restrictor) closedRules() []string {
	slices.Sort(r.closed)
	return slices.Compact(r.closed)
}

func snapshotOr(changed envoy.Resources, unchanged *xds.Snapshot) *xds.Snapshot {
	if changed == nil {
		return unchanged
	}
	snapshot, err := xds.NewSnapshot(changed)
	utilruntime.Must(err) // the resources came from a snapshot, so their types are known
	return snapshot
}

// restrictFallbacks restricts every configuration that a proxy is sent in place of the desired one.
// It returns the resulting state, or nil if nothing is served. whole is nil unless only a part of it has been published.
func (c *config) restrictFallbacks(r *restrictor, whole *xds.Snapshot) *xds.State {
	group := c.group.Load()
	if group == nil {
		return nil
	}
	state := group.State()
	if state.RolledBack || state.Rejection != "" || state.Canary != "" {
		group.AmendFallbacks(func(fallback *xds.Snapshot) *xds.Snapshot {
			return r.restrict(r.restrictTo(fallback, cmp.Or(whole, state.Desired), envoy.RestrictOptions{}))
		})
		state = group.State()
	}
	return &state
}
