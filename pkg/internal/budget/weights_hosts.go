package budget

import (
	"strings"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// PortTraits are the settings of a port that make its routes and servers cost more. The zero value has none of them.
type PortTraits struct {
	trustsHops    bool
	trustedRanges int
}

// With returns the traits together with those of a port.
func (t PortTraits) With(port *model.Port) PortTraits {
	return PortTraits{
		trustsHops:    t.trustsHops || port.TrustsHops(),
		trustedRanges: max(t.trustedRanges, len(port.TrustedRanges)),
	}
}

// TrustedChain returns the cost of the second filter chain that an HTTP server has on a port with trusted ranges. tls may be nil.
func (t PortTraits) TrustedChain(tls *model.Termination) Cost {
	if t.trustedRanges == 0 {
		return Cost{}
	}
	return trustedChainWeight.Plus(termination(tls)).Plus(addressWeight.Times(3 * t.trustedRanges))
}

var trustedChainWeight = Cost{Proxy: 128 * kiB, Operator: 50000}

// HostHeaders returns the cost of one copy of a host's header changes, which may be nil.
func HostHeaders(changes *model.HeaderChanges) Cost {
	if changes == nil {
		return Cost{}
	}
	return headerChanges(*changes).Plus(lookalikes(changes.Request.ControlledNames()))
}

func (c *RouteCosts) lookalikes(headers []string) Cost {
	if c == nil || len(headers) == 0 {
		return lookalikes(headers)
	}
	// The pattern is no key, because its size is quadratic in the hyphens of a name.
	return c.headerLists.remembered(strings.Join(headers, "\n"), func() Cost { return lookalikes(headers) })
}

func lookalikes(headers []string) Cost {
	pattern := spelling.Lookalikes(headers)
	if pattern == "" {
		return Cost{}
	}
	return filterWeight.Plus(regex(pattern))
}

// Response returns the cost of one copy of a response, which may be nil.
func Response(response *model.Response) Cost {
	if response == nil {
		return Cost{}
	}
	return fieldWeight.Plus(text(response.ContentType, response.Body))
}

// ErrorPages returns the cost of one copy of the pages, which may be nil. Their backends are not included.
func ErrorPages(pages *model.ErrorPages) (cost Cost) {
	if pages == nil {
		return cost
	}
	scripts := 1
	for _, page := range pages.Pages {
		cost.add(metadataWeight, listEntryWeight.Times(4*len(page.Statuses)), text(page.ContentType, page.Body, page.Path))
		if page.Backend != nil {
			scripts = 2
		}
	}
	return cost.Plus(scriptWeight.Times(scripts)).Plus(filterWeight)
}

// UseBackendsOfPages adds the Envoy clusters that the pages are fetched from. pages may be nil.
func (i *Item) UseBackendsOfPages(pages *model.ErrorPages) {
	if pages == nil {
		return
	}
	for _, page := range pages.Pages {
		i.useBackend(page.Backend)
	}
}

// HTTPSRedirect returns the cost of one copy of a redirect, which may be nil.
func HTTPSRedirect(redirect *model.HTTPSRedirect) Cost {
	if redirect == nil {
		return Cost{}
	}
	return smallScriptWeight
}

// ExemptCopy returns what a route's copy for a host's exempt paths costs beyond the route. It is zero if there are no such paths.
func ExemptCopy(host *model.Host) Cost {
	if host.ExemptPaths() == nil {
		return Cost{}
	}
	cost := fieldWeight.Plus(regex(host.ExemptPaths().Pattern())).Plus(filterWeight)
	if host.Guards != nil && host.Guards.OIDC != nil {
		cost.add(smallScriptWeight)
	}
	return cost
}

// ExemptDefaultRoute returns the cost of the copy of a host's default route for its exempt paths. It is zero if there are none.
func ExemptDefaultRoute(host *model.Host) Cost {
	if host.ExemptPaths() == nil {
		return Cost{}
	}
	return routeWeight.Plus(ExemptCopy(host)).Plus(rateLimits(host.Limits)).Plus(Response(host.DefaultResponse))
}
