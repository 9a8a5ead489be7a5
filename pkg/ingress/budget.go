package ingress

import (
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// A refusal is that of an Ingress that does not fit in memory.
type refusal struct {
	message string
	// keepsPlaceholder is true if its paths still fail, so that their requests do not reach a wider, open path.
	keepsPlaceholder bool
}

// selectWithinBudget returns the Ingresses to leave out, and the estimate for the rest.
func (t *translator) selectWithinBudget(a *assembly, costs *budget.NginxCosts) (refusals map[*parsedIngress]refusal, memory translate.MemoryEstimate) {
	// With a Gateway, each port has its own copy of the hosts.
	copies := 1
	if t.input.Instance.Spec.Ingress.ShareWithGateway {
		copies = 2
	}
	traits := budget.PortTraits{}.With(&a.port)
	estimate := budget.NewEstimate(t.Limits, len(t.members))
	estimate.Required().Add(budget.Port().Times(2).Plus(budget.NginxServer(nil, traits)).Plus(budget.NginxRoutes(t.nginx).Times(copies)))
	items := map[*member]*budget.Item{nil: estimate.Required()}
	for _, m := range t.members {
		items[m] = estimate.NewItem(m.Namespace, 0)
	}

	for _, host := range a.hosts {
		cost := budget.NginxHost(&host.Host)
		for _, route := range host.routes {
			if route.owner == nil {
				cost = cost.Plus(costs.Route(route.Route, traits))
				continue
			}
			items[route.owner].Add(costs.Route(route.Route, traits).Times(copies).Plus(budget.Translated(1)))
			items[route.owner].UseBackendsOf(route.Rule)
		}
		shared := budget.NewShared(cost.Times(copies))
		for _, m := range host.members {
			items[m].Use(shared)
		}
		if host.Names[0] == model.AnyHost {
			estimate.Required().Use(shared)
		}
	}
	for _, server := range a.servers {
		item := items[server.owner]
		if server.TLS == nil {
			item.Add(budget.StreamServer(server.Server))
			item.UseDestinations(server.Forward)
			continue
		}
		item.Add(budget.NginxServer(server.TLS, traits))
		item.Use(estimate.KeyPair(server.TLS.KeyPairs[0]))
	}

	memory.OperatorDemand = estimate.Select()
	refusals = map[*parsedIngress]refusal{}
	for _, m := range t.members {
		if item := items[m]; item.Refusal != nil {
			refusals[m.parsedIngress] = refusal{
				message:          item.Refusal.Message("Ingress"),
				keepsPlaceholder: m.RestrictsAccess() && estimate.AdmitPlaceholder(item, func(p *budget.Item) { describePlaceholder(p, m, costs, copies) }),
			}
		}
	}
	memory.Cost = estimate.Total()
	return refusals, memory
}

func describePlaceholder(placeholder *budget.Item, m *member, costs *budget.NginxCosts, copies int) {
	eachLocation(m, func(host string, l *location) {
		cost := budget.NginxHost(&model.Host{Names: []string{host}, Nginx: &model.NginxHost{}})
		route := model.Route{Match: matchAll, Rule: closedRule(m.Name, 0)}
		if l != nil {
			cost = budget.Cost{}
			route.Match = pathMatch(model.Prefix, l.path)
		}
		if l != nil && m.expressions.matches[l.path].value != nil {
			route.Match = m.expressions.matches[l.path].value
		}
		placeholder.Add(cost.Plus(costs.Route(route, budget.PortTraits{})).Times(copies))
	})
}
