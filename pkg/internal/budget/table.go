package budget

import "strings"

// A Table stands for the virtual hosts of one listener. Each has its own copy of the routes of every wildcard that matches it.
type Table struct {
	hostCost  Cost
	hosts     map[string]*Shared
	wildcards wildcards
	pathCheck *Shared

	// claims is nil unless the table reserves host names. reservations has the reserved virtual hosts beneath each wildcard.
	claims       *Claims
	reservations map[string]*Shared
	// claimedHosts counts the claimed names that have a virtual host anyway, and so need no reserved one.
	claimedHosts wildcards
}

// NewTable returns a table whose virtual hosts each cost hostCost before they have routes. If claims is not nil, the table
// also has a virtual host for each claimed name that a route restricted to one namespace would otherwise serve.
func NewTable(hostCost Cost, claims *Claims) *Table {
	return &Table{
		hostCost: hostCost, hosts: map[string]*Shared{}, wildcards: wildcards{}, pathCheck: NewShared(pathCheckWeight),
		claims: claims, reservations: map[string]*Shared{}, claimedHosts: wildcards{},
	}
}

// PathCheck returns the part that the table needs once it has a rule with a ProtectionID.
func (t *Table) PathCheck() *Shared { return t.pathCheck }

// Host returns the virtual host for a host name or a wildcard.
func (t *Table) Host(name string) *Shared {
	return getOrAdd(t.hosts, name, func() *Shared {
		host := NewShared(t.hostCost.Plus(text(name, name)))
		// The copies in a claimed host are counted through its claim.
		if t.claims == nil || t.claims.ownerOf(name) == "" {
			host.includes = t.wildcards.matching(name, everyNamespace)
		} else {
			host.includes = t.claimedHosts.matching(name, everyNamespace)
		}
		return host
	})
}

// AddRoutes gives the item routes for a host name or a wildcard. cost is that of one copy of them.
// If onlyFor is not empty, they are not copied into the host names that other namespaces have claimed.
func (t *Table) AddRoutes(item *Item, name string, cost Cost, onlyFor string) {
	item.Use(t.Host(name))
	suffix, isWildcard := strings.CutPrefix(name, "*")
	if !isWildcard {
		item.Add(cost)
		return
	}
	item.copied = append(item.copied, copiedRoutes{wildcard: t.wildcards.get(suffix, everyNamespace), cost: cost})
	if t.claims == nil {
		return
	}
	item.copied = append(item.copied, copiedRoutes{wildcard: t.claims.wildcards.get(suffix, onlyFor), cost: cost})
	if onlyFor != everyNamespace {
		t.Reserve(item, name)
	}
}

// Reserve charges the item for the claimed names beneath a wildcard. The table must have claims.
func (t *Table) Reserve(item *Item, pattern string) {
	suffix := strings.TrimPrefix(pattern, "*")
	item.Use(getOrAdd(t.reservations, suffix, func() *Shared {
		return &Shared{copied: []copiedRoutes{
			{wildcard: t.claims.wildcards.get(suffix, everyNamespace), cost: t.hostCost},
			{wildcard: t.claimedHosts.get(suffix, everyNamespace), cost: t.hostCost.Times(-1)},
		}}
	}))
}

// Claims are the host names that belong to one namespace on all listeners.
type Claims struct {
	ownerOf   func(name string) string
	hosts     map[string]*Shared
	wildcards wildcards
}

// NewClaims returns the claims that ownerOf describes. That function returns the empty string for a name that has no owner.
func NewClaims(ownerOf func(name string) string) *Claims {
	return &Claims{ownerOf: ownerOf, hosts: map[string]*Shared{}, wildcards: wildcards{}}
}

// Add records that the item uses the name. It does nothing if the name has no owner.
func (c *Claims) Add(item *Item, name string) {
	if owner := c.ownerOf(name); owner != "" {
		item.Use(getOrAdd(c.hosts, name, func() *Shared {
			return &Shared{includes: append(c.wildcards.matching(name, everyNamespace), c.wildcards.matching(name, owner)...)}
		}))
	}
}

// InUse reports whether an admitted item uses the name. The estimate has no room for reserving any other name.
func (c *Claims) InUse(name string) bool { return c.hosts[name] != nil && c.hosts[name].users > 0 }

const everyNamespace = ""

// wildcardKey has a wildcard without its "*", and the namespace whose host names it is limited to.
type wildcardKey struct {
	suffix, namespace string
}

type wildcards map[wildcardKey]*wildcard

func (w wildcards) get(suffix, namespace string) *wildcard {
	return getOrAdd(w, wildcardKey{suffix: suffix, namespace: namespace}, func() *wildcard { return &wildcard{} })
}

// matching returns the wildcards that match a name. If the name is a wildcard, that includes itself.
func (w wildcards) matching(name, namespace string) []*wildcard {
	matching := make([]*wildcard, 0, strings.Count(name, ".")+1)
	for i := range len(name) {
		if name[i] == '.' {
			matching = append(matching, w.get(name[i:], namespace))
		}
	}
	return append(matching, w.get("", namespace))
}
