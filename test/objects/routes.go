package objects

import (
	"cmp"
	"fmt"
	"strings"
)

// Routes describes many similar HTTPRoutes. In its YAML fields, $ID stands for a word that is unique to the route, rule or match.
type Routes struct {
	Namespace string
	// Name is followed by a number of four digits, so that names sort in the order of creation.
	Name  string
	Count int
	// Hosts is the number of host names of each route. Rules, and Matches of each rule, default to 1.
	Hosts, Rules, Matches int
	// Parent defaults to the Gateway ns/gw, Match to the path prefix /$ID, and Backend to port 80 of the Service backend.
	Parent, Match, Backend string
	// Rule holds more fields of each rule.
	Rule string
	// OwnService gives each route a Service of the same name as its backend.
	OwnService bool
	// Policy holds the sections of a TrafficPolicy for each route.
	Policy string
}

// YAML returns the objects as documents for Parse, or for an API server.
func (r Routes) YAML() string {
	var documents []string
	for i := range r.Count {
		name := fmt.Sprintf("%s%04d", r.Name, i)
		metadata := fmt.Sprintf("metadata: {namespace: %s, name: %s}", cmp.Or(r.Namespace, "ns"), name)
		backend := cmp.Or(r.Backend, "{name: backend, port: 80}")
		if r.OwnService {
			backend = fmt.Sprintf("{name: %s, port: 80}", name)
			documents = append(documents,
				fmt.Sprintf("{apiVersion: v1, kind: Service, %s, spec: {clusterIP: 127.0.0.1, ports: [{port: 80}]}}", metadata))
		}
		hosts := list(r.Hosts, func(host int) string { return fmt.Sprintf("h%d.%s.test", host, name) })
		rules := list(max(r.Rules, 1), func(rule int) string { return r.rule(fmt.Sprint(name, "-", rule), backend) })
		documents = append(documents, fmt.Sprintf(
			"{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, %s, spec: {parentRefs: [%s], hostnames: [%s], rules: [%s]}}",
			metadata, cmp.Or(r.Parent, "{namespace: ns, name: gw}"), hosts, rules))
		if r.Policy != "" {
			documents = append(documents, fmt.Sprintf(
				"{apiVersion: gatehouse.dev/v1alpha1, kind: TrafficPolicy, %s, spec: {targetRefs: [{kind: HTTPRoute, name: %s}], %s}}",
				metadata, name, strings.ReplaceAll(r.Policy, "$ID", name)))
		}
	}
	return strings.Join(documents, "\n---\n")
}

func (r Routes) rule(id, backend string) string {
	matches := list(max(r.Matches, 1), func(match int) string {
		return strings.ReplaceAll(cmp.Or(r.Match, "{path: {value: /$ID}}"), "$ID", fmt.Sprint(id, "-", match))
	})
	return fmt.Sprintf("{matches: [%s], backendRefs: [%s], %s}", matches, backend, strings.ReplaceAll(r.Rule, "$ID", id))
}

func list(count int, item func(int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}
