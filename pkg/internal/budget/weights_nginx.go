package budget

import (
	"fmt"
	"reflect"

	"gatehouse.dev/gatehouse/pkg/model"
)

var (
	// luaValueWeight is one value in the metadata that the scripts for Ingresses read.
	luaValueWeight = Cost{Proxy: 700, Operator: 150}
	// nginxServerWeight is what the filters for Ingresses add to a filter chain, and nginxRoutesWeight their scripts.
	nginxServerWeight = Cost{Proxy: 24 * kiB, Operator: 20000}
	nginxRoutesWeight = Cost{Proxy: 1500 * kiB, Operator: 500 * kiB}
)

// NginxCosts computes the costs of the routes of Ingresses. It remembers those of regular expressions, which are slow to compute.
type NginxCosts struct {
	costCache
	// headers lasts for one translation.
	headers map[headerKey]*jsonSize
}

// Next returns costs that reuse the receiver's expressions, and forget those that they do not use. The receiver may be nil.
func (c *NginxCosts) Next() *NginxCosts {
	if c == nil {
		c = &NginxCosts{}
	}
	return &NginxCosts{costCache: c.next(), headers: map[headerKey]*jsonSize{}}
}

// Route returns the cost of one copy of a route with its rule.
func (c *NginxCosts) Route(route model.Route, port PortTraits) Cost {
	match := route.Match
	if match.Path.Kind != model.Regex && match.Except == "" && len(match.Headers) == 0 {
		return Match(match).Plus(uncached.ruleWith(route, port, c.rule(route.Rule)))
	}
	return c.remembered(fmt.Sprint(*match), func() Cost { return Match(match) }).Plus(uncached.ruleWith(route, port, c.rule(route.Rule)))
}

func (c *NginxCosts) rule(rule *model.Rule) (cost Cost) {
	nginx := rule.Nginx
	if reflect.ValueOf(*nginx).IsZero() && rule.Protection == "" && rule.MaxRequestBytes == 0 {
		return cost
	}
	cost = metadataWeight.Times(2).Plus(c.sizeOfRule(*nginx).cost())
	if nginx.Upstream != nil {
		cost.add(retryWeight)
	}
	var patterns Cost
	for _, pattern := range nginx.Patterns() {
		patterns.add(metadataWeight, c.remembered(pattern.Key, func() Cost { return regex(`(?s)^.*?(?:` + pattern.Regex + `).*`) }))
	}
	if nginx.Reentered {
		patterns = patterns.Times(2)
	}
	return cost.Plus(patterns)
}

// NginxHost returns the cost of a virtual host of Ingresses, without its routes.
func NginxHost(host *model.Host) Cost {
	cost := hostWeight.Plus(list(listEntryWeight, host.Names).Times(2))
	if *host.Nginx != (model.NginxHost{}) {
		cost.add(metadataWeight, luaValues(host.Nginx))
	}
	return cost
}

// NginxServer returns the cost of one server of Ingresses, without its hosts.
func NginxServer(tls *model.Termination, port PortTraits) Cost {
	cost := HTTPServer(tls).Plus(port.TrustedChain(tls)).Plus(nginxServerWeight)
	if port.trustedRanges > 0 {
		cost.add(nginxServerWeight)
	}
	return cost
}

// NginxRoutes returns the cost of a route configuration of Ingresses, without its hosts.
func NginxRoutes(settings *model.NginxSettings) Cost {
	return nginxRoutesWeight.Plus(pathCheckWeight).Plus(luaValues(settings).Times(2))
}
