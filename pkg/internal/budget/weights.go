package budget

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
)

// The weights are measured, and TestBudgetCalibration in test/envoy checks them. Those of a route table's parts include both
// the old and the new table, which Envoy holds together during an update.
var (
	// textByte is one byte of a user's text. The operator holds it in several snapshots and in the buffers of xDS streams.
	textByte = Cost{Proxy: 10, Operator: 12}

	routeWeight       = Cost{Proxy: 8350, Operator: 500}
	fieldWeight       = Cost{Proxy: 950, Operator: 150}
	destinationWeight = Cost{Proxy: 1400, Operator: 150}
	metadataWeight    = Cost{Proxy: 2400, Operator: 500}
	rewriteWeight     = Cost{Proxy: 2800, Operator: 250}
	retryWeight       = Cost{Proxy: 4200, Operator: 3000}
	corsWeight        = Cost{Proxy: 2800, Operator: 1500}
	listEntryWeight   = Cost{Proxy: 160, Operator: 100}
	filterWeight      = Cost{Proxy: 5400, Operator: 3300}
	rateLimitWeight   = Cost{Proxy: 9000, Operator: 5000}
	addressWeight     = Cost{Proxy: 680, Operator: 250}
	jwtWeight         = Cost{Proxy: 12500, Operator: 4500}
	claimValueWeight  = Cost{Proxy: 4000, Operator: 1500}
	externalWeight    = Cost{Proxy: 9000, Operator: 3800}
	encodingWeight    = Cost{Proxy: 9800, Operator: 2800}
	// agentCheckWeight is the filter that asks the agent about a password or a session.
	agentCheckWeight = Cost{Proxy: 14000, Operator: 6000}
	// scriptWeight is a Lua filter with its source, and smallScriptWeight one whose source has a few lines.
	scriptWeight      = Cost{Proxy: 14000, Operator: 14000}
	smallScriptWeight = Cost{Proxy: 8000, Operator: 7000}
	// stickyCookieWeight is the regular expressions and the header of a sticky cookie, in each variant of a route.
	stickyCookieWeight = Cost{Proxy: 8500, Operator: 1000}
	rewriteCheckWeight = Cost{Proxy: 24000, Operator: 12000}
	// forwardedForWeight is the regular expression with which address rules check X-Forwarded-For.
	forwardedForWeight = Cost{Proxy: 72 * kiB, Operator: 18000}
	hostWeight         = Cost{Proxy: 13600, Operator: 4000}

	backendWeight     = Cost{Proxy: 62 * kiB, Operator: 8000}
	hashRingWeight    = Cost{Proxy: 52 * kiB, Operator: 4000}
	healthWeight      = Cost{Proxy: 26 * kiB, Operator: 4000}
	tlsContextWeight  = Cost{Proxy: 14 * kiB, Operator: 4000}
	systemRootsWeight = Cost{Proxy: 380 * kiB}
	// backendOptionWeight is an idle timeout, or TLS that needs no CA.
	backendOptionWeight = Cost{Operator: 3000}
	// chainByte is one byte of a certificate chain, in each TLS context that presents it.
	chainByte = Cost{Proxy: 3}

	portWeight       = Cost{Proxy: 38 * kiB, Operator: 4000}
	httpServerWeight = Cost{Proxy: 76 * kiB, Operator: 50000}
	// pathCheckWeight is the Lua filters that check the spelling of paths, in a route table that has a protected route.
	pathCheckWeight    = Cost{Proxy: 100 * kiB, Operator: 120 * kiB}
	streamServerWeight = Cost{Proxy: 16 * kiB, Operator: 8000}

	// translatedMatchWeight is what the operator keeps for a match on one listener, however many host names it has there.
	translatedMatchWeight = Cost{Operator: 2800}
)

// originalRequestHeaders is the number of headers that describe a request to an authorization service.
const originalRequestHeaders = 5

func text(values ...string) Cost {
	length := 0
	for _, value := range values {
		length += len(value)
	}
	return textByte.Times(length)
}

func list(weight Cost, values []string) Cost { return weight.Times(len(values)).Plus(text(values...)) }

// Translated returns the cost of keeping a number of translated matches in the operator.
func Translated(matches int) Cost { return translatedMatchWeight.Times(matches) }

// Match returns the cost of one copy of a route, without its rule. It parses regular expressions, so callers keep the result.
func Match(match *model.Match) Cost { return uncached.Match(match) }

// Match is like the function Match.
func (c *RouteCosts) Match(match *model.Match) Cost {
	cost := routeWeight.Plus(c.textMatch(match.Path))
	if match.Method != "" {
		cost.add(fieldWeight)
	}
	if match.Except != "" {
		cost.add(fieldWeight, c.regex(match.Except))
	}
	for _, fields := range [][]model.Field{match.Headers, match.Queries} {
		for _, field := range fields {
			cost.add(fieldWeight, text(field.Name), c.textMatch(field.Text))
		}
	}
	return cost
}

func (c *RouteCosts) textMatch(condition model.Text) Cost {
	if condition.Kind == model.Regex {
		return c.regex(condition.Value)
	}
	return text(condition.Value)
}

// Rule returns what the rule adds to each copy of a route. Its backends are not included, because copies share them.
func Rule(route model.Route, port PortTraits) Cost { return uncached.Rule(route, port) }

// Rule is like the function Rule.
func (c *RouteCosts) Rule(route model.Route, port PortTraits) Cost {
	return c.ruleWith(route, port, Cost{})
}

func (c *RouteCosts) ruleWith(route model.Route, port PortTraits, extra Cost) Cost {
	rule := route.Rule
	// The name is also the prefix of the route's statistics.
	cost := text(rule.Name, rule.Name).Plus(extra)
	cost.add(grants(rule.Grants), c.accessPolicy(rule.Guards, port), rateLimits(rule.Limits), headerChanges(rule.Headers))
	cost.add(c.cors(rule.CORS), c.rewrite(rule.Rewrite, route.Match), destinations(rule.Destinations))
	cost.add(encodingWeight.Times(len(rule.Encodings)), smallScriptWeight.Times(min(len(rule.Encodings), 1)))
	for _, mirror := range rule.Mirrors {
		cost.add(destinationWeight, backendName(mirror.Backend), list(fieldWeight, rule.WithheldFromMirrors()))
	}
	if rule.MaxRequestBytes > 0 {
		cost.add(filterWeight)
	}
	if rule.Redirect != nil {
		cost.add(c.rewrite(rule.Redirect.Rewrite, route.Match), scriptWeight)
	}
	if rule.Retry != nil || rule.TryTimeout > 0 || rule.PrefersNearby() {
		cost.add(retryWeight)
	}
	if rule.Retry != nil {
		cost.add(listEntryWeight.Times(len(rule.Retry.Statuses)))
	}
	if rule.Hash != nil {
		cost.add(fieldWeight, text(rule.Hash.Header, rule.Hash.Cookie))
	}
	if rule.IssuesCookie() {
		cost.add(stickyCookieWeight, text(rule.Hash.Cookie, rule.Hash.Issue.Path, rule.Hash.Issue.Domain))
	}
	if rule.ProtectionID() != "" {
		// Both the route and its virtual host are marked.
		cost.add(metadataWeight.Times(2))
	}
	if route.Match.Path.HasParameters() {
		cost.add(metadataWeight)
	}
	cost.add(ErrorPages(rule.ErrorPages), Response(rule.Response))

	// Each variant is a whole route, and may have further copies for requests with a sticky cookie, gRPC streams and upgrades.
	total := cost
	variants := route.Variants()
	for _, variant := range variants[1:] {
		total.add(cost, c.Match(variant.Match))
	}
	routes := total
	if rule.IssuesCookie() {
		total.add(routes, c.Match(route.Match))
	}
	if rule.ForGRPCStreams() != nil {
		total.add(total, c.Match(route.Match), fieldWeight.Times(4).Plus(scriptWeight).Times(len(variants)))
	}
	if rule.ForUpgrades() != nil {
		total.add(routes, c.Match(route.Match), fieldWeight.Times(3*len(variants)))
	}
	return total
}

func grants(grants []model.Grant) (cost Cost) {
	for _, grant := range grants {
		cost.add(metadataWeight, text(grant.FromNamespace, grant.ToNamespace, grant.ToName))
	}
	return cost
}

func rateLimits(limits []*model.RateLimit) (cost Cost) {
	for _, limit := range limits {
		cost.add(rateLimitWeight, text(limit.Name, limit.Header))
		if limit.Except != nil {
			cost.add(listEntryWeight.Times(3 * len(limit.Except.Allow)))
		}
	}
	return cost
}

func destinations(destinations []model.Destination) (cost Cost) {
	for _, destination := range destinations {
		headers := headerChanges(destination.Headers)
		cost.add(backendName(destination.Backend), headers)
		if len(destinations) > 1 || headers != (Cost{}) {
			cost.add(destinationWeight)
		}
	}
	return cost
}

func backendName(backend *model.Backend) Cost {
	if backend == nil {
		return Cost{}
	}
	return text(backend.Name.Namespace, backend.Name.Name, backend.Name.Variant)
}

func headerChanges(changes model.HeaderChanges) (cost Cost) {
	for _, edit := range []model.HeaderEdit{changes.Request, changes.Response} {
		cost.add(list(listEntryWeight, edit.Remove))
		for _, headers := range [][]model.Header{edit.Set, edit.Add} {
			for _, header := range headers {
				// Each % is escaped as two, and Envoy keeps both forms.
				cost.add(fieldWeight, text(header.Name, header.Value), textByte.Times(2*strings.Count(header.Value, "%")))
			}
		}
	}
	return cost
}

// rewrite includes the regular expression that Envoy needs to replace a whole path or to remove a prefix.
func (c *RouteCosts) rewrite(rewrite model.Rewrite, match *model.Match) Cost {
	cost := text(rewrite.Host, rewrite.Path)
	switch {
	case rewrite.Path != "":
		cost.add(rewriteWeight)
	case rewrite.Prefix != nil && *rewrite.Prefix == "":
		cost.add(rewriteWeight, text(match.Path.Value).Times(3))
	case rewrite.Prefix != nil:
		cost.add(text(*rewrite.Prefix))
	case rewrite.Regex != nil:
		// The filters that check the result have their own copy.
		cost.add(c.regex(rewrite.Regex.Pattern).Plus(text(rewrite.Regex.Substitution)).Times(2), rewriteCheckWeight)
	}
	return cost
}

func (c *RouteCosts) cors(cors *model.CORS) Cost {
	if cors == nil {
		return Cost{}
	}
	cost := corsWeight
	cost.add(list(listEntryWeight, cors.Origins), text(cors.Methods...), text(cors.Headers...), text(cors.Exposed...))
	for _, origin := range cors.Origins {
		if strings.Contains(origin, "*") {
			cost.add(c.regex(regexp.QuoteMeta(origin)))
		}
	}
	return cost
}

// AccessPolicy returns the cost of one copy of a policy, which may be nil.
func AccessPolicy(policy *model.AccessPolicy, port PortTraits) Cost {
	return uncached.accessPolicy(policy, port)
}

func (c *RouteCosts) accessPolicy(policy *model.AccessPolicy, port PortTraits) (cost Cost) {
	if policy == nil {
		return cost
	}
	addresses := cmp.Or(policy.Addresses, policy.Unauthenticated)
	if addresses != nil {
		cost.add(addressRules(addresses))
	}
	if addresses != nil && port.trustsHops {
		cost.add(forwardedForWeight, addressWeight.Times(port.trustedRanges))
	}
	cost.add(c.lookalikes(policy.IdentityHeaders()))
	if headers := policy.RouterHeaders(); len(headers) > 0 {
		cost.add(filterWeight, list(fieldWeight, headers))
	}
	if key := policy.APIKey; key != nil {
		cost.add(filterWeight, text(key.Header, key.ClientHeader), c.clients(key.Clients))
	}
	if basic := policy.BasicAuth; basic != nil && basic.ByAgent {
		cost.add(scriptWeight, agentCheckWeight, text(string(basic.Users), basic.UserHeader, basic.Realm))
	} else if basic != nil {
		users := string(basic.Users)
		cost.add(filterWeight, text(users, basic.UserHeader), listEntryWeight.Times(2*strings.Count(users, "\n")))
	}
	if policy.JWT != nil {
		cost.add(jwt(policy.JWT))
	}
	if policy.OIDC != nil {
		settings, _ := json.Marshal(policy.OIDC.Settings) // it has only strings
		cost.add(filterWeight, agentCheckWeight, text(string(settings), string(policy.OIDC.ClientSecret)))
	}
	if policy.JWT != nil || policy.BasicAuth != nil {
		cost.add(smallScriptWeight)
	}
	if external := policy.External; external != nil {
		cost.add(externalWeight, text(external.PathPrefix, external.Path), list(fieldWeight, external.RequestHeaders))
		cost.add(list(fieldWeight, external.ClientHeaders))
		if external.GRPC {
			// Two scripts keep the service from changing where a message ends.
			cost.add(scriptWeight, smallScriptWeight)
		} else {
			cost.add(fieldWeight.Times(originalRequestHeaders))
		}
		cost.add(list(fieldWeight, external.BackendHeaders).Times(2), filterWeight.Times(min(len(external.BackendHeaders), 1)))
	}
	if policy.Exempt != nil {
		cost.add(filterWeight.Times(2), text(policy.Exempt.Pattern()))
	}
	return cost
}

func clients(clients []model.Client) (cost Cost) {
	for _, client := range clients {
		cost.add(listEntryWeight, text(client.Name, string(client.Key)))
	}
	return cost
}

func addressRules(rules *model.AddressRules) Cost {
	return filterWeight.Plus(addressWeight.Times(len(rules.Allow) + len(rules.Deny)))
}

func jwt(jwt *model.JWT) Cost {
	cost := jwtWeight
	// Envoy keeps inline keys both as text and parsed.
	cost.add(text(jwt.Issuer, jwt.Keys.URL), text(jwt.Keys.Inline).Times(2), list(listEntryWeight, jwt.Audiences))
	cost.add(filterWeight.Times(min(len(jwt.Required), 1)))
	for _, claim := range jwt.Required {
		perValue := claimValueWeight.Plus(list(listEntryWeight, claim.Path).Times(2))
		cost.add(perValue.Times(max(len(claim.Values), 1)), text(claim.Values...).Times(2))
	}
	for _, header := range jwt.Headers {
		cost.add(fieldWeight, text(header.Header), list(listEntryWeight, header.Path))
	}
	return cost
}

// Host returns the cost of a virtual host that has only its default route.
func Host(limits []*model.RateLimit) Cost { return hostWeight.Plus(rateLimits(limits)) }

// Port returns the cost of a port without its servers.
func Port() Cost { return portWeight }

// HTTPServer returns the cost of a server for HTTP, without its virtual hosts. tls may be nil.
func HTTPServer(tls *model.Termination) Cost { return httpServerWeight.Plus(termination(tls)) }

// ClosingServer returns the cost of a server that closes the connections for a reserved name.
func ClosingServer() Cost { return streamServerWeight }

// StreamServer returns the cost of a server that forwards or closes connections, without its backends.
func StreamServer(server model.Server) Cost {
	cost := streamServerWeight
	cost.add(termination(server.TLS), destinations(server.Forward), grants(server.Grants))
	for _, rules := range server.Addresses {
		cost.add(addressRules(rules))
	}
	if len(server.Addresses) > 0 || len(server.Forward) == 0 {
		// Another server closes the connections for the same name with a trailing dot.
		cost.add(streamServerWeight)
	}
	return cost
}

func termination(tls *model.Termination) (cost Cost) {
	if tls == nil {
		return cost
	}
	for _, pair := range tls.KeyPairs {
		cost.add(tlsContextWeight, chainByte.Times(len(pair.Chain)))
		if tls.ClientCA != nil {
			// Envoy has one context for each key pair, and each has its own parsed CA certificates.
			cost.add(Cost{Proxy: text(tls.ClientCA.PEM).Proxy})
		}
	}
	return cost
}

func keyPair(pair *model.KeyPair) Cost { return text(pair.Name, pair.Chain, string(pair.Key)) }

func backend(backend *model.Backend) Cost {
	cost := backendWeight
	cost.add(backendName(backend).Times(4), origination(backend.TLS))
	tuning := backend.Tuning
	if tuning.Balancing == model.ConsistentHash {
		cost.add(hashRingWeight)
	}
	if backend.Authorizer != nil {
		cost.add(scriptWeight, text(backend.Authorizer.SignInURL))
	}
	if tuning.IdleTimeout != nil {
		cost.add(backendOptionWeight)
	}
	if tuning.HealthCheck != nil || tuning.Outliers != nil {
		cost.add(healthWeight)
	}
	return cost
}

func origination(tls *model.Origination) Cost {
	if tls == nil {
		return Cost{}
	}
	cost := tlsContextWeight
	cost.add(text(tls.ServerName, tls.CA), list(fieldWeight, tls.DNSNames), list(fieldWeight, tls.URIs))
	if len(tls.Pins) > 0 || tls.SkipVerify {
		cost.add(backendOptionWeight, list(listEntryWeight, tls.Pins))
	} else if tls.CA == "" {
		cost.add(systemRootsWeight)
	}
	if tls.Client != nil {
		cost.add(tlsContextWeight, chainByte.Times(len(tls.Client.Chain)))
	}
	return cost
}
