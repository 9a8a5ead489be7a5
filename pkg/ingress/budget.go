package ingress

import (
	"cmp"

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

// refuseOversizedNamespaces refuses the newest Ingresses of a namespace that has far more paths than could ever fit.
// Building them only to measure them would slow every translation.
func refuseOversizedNamespaces(parsed *Parsed, limits budget.Limits) map[*parsedIngress]refusal {
	estimate := budget.NewEstimate(limits, len(parsed.ingresses))
	items := make([]*budget.Item, len(parsed.ingresses))
	for i, ingress := range parsed.ingresses {
		items[i] = estimate.NewItem(ingress.Namespace, min(countPaths(ingress.Ingress), maxPaths))
	}
	estimate.Select()
	refusals := map[*parsedIngress]refusal{}
	for i, item := range items {
		if item.Refusal != nil {
			refusals[parsed.ingresses[i]] = refusal{message: item.Refusal.Message("Ingress")}
		}
	}
	return refusals
}

// selectWithinBudget adds the Ingresses that do not fit to the refusals, and returns the estimate for the rest.
func (t *translator) selectWithinBudget(
	a *assembly, costs *budget.NginxCosts, refusals map[*parsedIngress]refusal, repeated bool,
) (memory translate.MemoryEstimate, refusedMore bool) {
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
		if _, refused := refusals[m.parsedIngress]; refused {
			items[m] = estimate.NewPlaceholder()
		} else {
			items[m] = estimate.NewItem(m.Namespace, 0)
		}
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
	causes := t.newRefusals(items, refusals, repeated)
	refusedMore = len(causes) > 0
	var protected []*member
	for _, m := range t.members {
		if cause := causes[m]; cause != nil {
			refusals[m.parsedIngress] = refusal{message: refusalMessage(cause, items[m])}
		}
		if m.placeholder || causes[m] != nil && m.RestrictsAccess() {
			protected = append(protected, m)
		}
	}
	// Even the placeholders of earlier rounds come after the selection, or they could crowd out every other namespace.
	for _, m := range budget.InTurns(protected, (*member).GetNamespace) {
		refused := refusals[m.parsedIngress]
		if m.placeholder {
			refused.keepsPlaceholder = estimate.AdmitWithReserve(items[m])
		} else {
			refused.keepsPlaceholder = estimate.AdmitPlaceholder(causes[m], func(p *budget.Item) { describePlaceholder(p, m, costs, copies) })
		}
		refusals[m.parsedIngress] = refused
		refusedMore = refusedMore || !refused.keepsPlaceholder
	}
	memory.Cost = estimate.Total()
	memory.OperatorDemand = max(memory.OperatorDemand, memory.Operator)
	return memory, refusedMore
}

// refusalMessage does not pass off the numbers of an older Ingress as the item's own.
func refusalMessage(cause *budget.Refusal, item *budget.Item) string {
	if cause == item.Refusal {
		return cause.Message("Ingress")
	}
	return "It is refused along with an older Ingress of its namespace, because they share a host. " + cause.Message("older Ingress")
}

// newRefusals returns the cause for each Ingress that the selection refuses, and that no earlier round has.
// If it is repeated, a refusal extends to the namespace's newer Ingresses on the same hosts, so that copies cannot cause a round each.
func (t *translator) newRefusals(items map[*member]*budget.Item, earlier map[*parsedIngress]refusal, repeated bool) map[*member]*budget.Refusal {
	type hostOfNamespace struct{ namespace, host string }
	overfull := map[hostOfNamespace]*budget.Refusal{}
	causes := map[*member]*budget.Refusal{}
	for _, m := range t.members {
		if _, refused := earlier[m.parsedIngress]; refused {
			continue
		}
		cause := items[m].Refusal
		for _, rule := range m.Spec.Rules {
			cause = cmp.Or(cause, overfull[hostOfNamespace{m.Namespace, rule.Host}])
		}
		if cause == nil {
			continue
		}
		causes[m] = cause
		for _, rule := range m.Spec.Rules {
			if repeated {
				overfull[hostOfNamespace{m.Namespace, rule.Host}] = cause
			}
		}
	}
	return causes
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
