package xds

import (
	"slices"
	"sync"
	"unicode/utf8"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/wire"
)

// Envoy tries the routes of a virtual host in order. A host with many routes is therefore sent as a matcher tree, which selects a
// short list by the start of the path. A snapshot keeps the single list, because that is what is saved, hashed and edited.

const (
	virtualHostsField        = 2  // RouteConfiguration.virtual_hosts
	hostRoutesField          = 3  // VirtualHost.routes
	hostMatcherField         = 21 // VirtualHost.matcher
	routeMatchField          = 1  // Route.match
	routeActionField         = 2  // Route.route
	routeRedirectField       = 3  // Route.redirect
	routeFiltersField        = 13 // Route.typed_per_filter_config
	hashPolicyField          = 15 // RouteAction.hash_policy
	hashHeaderField          = 1  // RouteAction.HashPolicy.header
	hashRewriteField         = 2  // RouteAction.HashPolicy.Header.regex_rewrite
	redirectRewriteField     = 9  // RedirectAction.regex_rewrite
	regexRewriteField        = 32 // RouteAction.regex_rewrite
	prefixField              = 1  // RouteMatch.prefix
	exactPathField           = 2  // RouteMatch.path
	caseSensitiveField       = 4  // RouteMatch.case_sensitive
	headersField             = 6  // RouteMatch.headers
	queryParametersField     = 7  // RouteMatch.query_parameters
	pathRegexField           = 10 // RouteMatch.safe_regex
	pathSeparatedPrefixField = 14 // RouteMatch.path_separated_prefix
	cookiesField             = 17 // RouteMatch.cookies
	headerTextField          = 13 // HeaderMatcher.string_match
	queryTextField           = 5  // QueryParameterMatcher.string_match
	textRegexField           = 5  // StringMatcher.safe_regex
	matcherTreeField         = 2  // Matcher.matcher_tree
	onNoMatchField           = 3  // Matcher.on_no_match
	treeInputField           = 1  // Matcher.MatcherTree.input
	prefixMapField           = 3  // Matcher.MatcherTree.prefix_match_map
	onMatchActionField       = 2  // Matcher.OnMatch.action
	inputHeaderField         = 1  // HttpRequestHeaderMatchInput.header_name
	listedRoutesField        = 1  // RouteList.routes
)

// A treeCache lets the streams of one group share the work and the memory for a route table. The zero value is ready to use.
type treeCache struct {
	mu sync.Mutex
	// last has the route tables of the last response, by version. A table without trees is nil.
	last map[string][]byte
}

// withMatcherTrees returns the response as it is sent. The versions stay those of the snapshot.
func (c *treeCache) withMatcherTrees(response *discoveryv3.DeltaDiscoveryResponse) *discoveryv3.DeltaDiscoveryResponse {
	if response.GetTypeUrl() != typeURLs[routes] {
		return response
	}
	resources := slices.Clone(response.GetResources())
	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.last
	c.last = map[string][]byte{}
	for i, resource := range resources {
		body, found := previous[resource.GetVersion()]
		if !found {
			body = routeTableWithTrees(resource.GetResource().GetValue())
		}
		c.last[resource.GetVersion()] = body
		if body != nil {
			resources[i] = &discoveryv3.Resource{Name: resource.GetName(), Version: resource.GetVersion(), Resource: &anypb.Any{TypeUrl: typeURLs[routes], Value: body}}
		}
	}
	return &discoveryv3.DeltaDiscoveryResponse{
		TypeUrl:           response.GetTypeUrl(),
		SystemVersionInfo: response.GetSystemVersionInfo(),
		Nonce:             response.GetNonce(),
		Resources:         resources,
		RemovedResources:  response.GetRemovedResources(),
	}
}

// routeTableWithTrees takes an encoded RouteConfiguration. It returns nil if no host gets a tree.
func routeTableWithTrees(table []byte) []byte {
	hosts := wire.Repeated(table, virtualHostsField)
	changed := false
	for i, host := range hosts {
		encoded := wire.Repeated(host, hostRoutesField)
		if len(encoded) < minRoutesForTree {
			continue
		}
		listed := make([]*listedRoute, len(encoded))
		for position, route := range encoded {
			listed[position] = describeRoute(position, route)
		}
		if lists := splitRoutes(listed); lists != nil {
			hosts[i] = append(wire.Without(host, hostRoutesField), wire.EncodeBytes(hostMatcherField, encodeMatcher(lists))...)
			changed = true
		}
	}
	if !changed {
		return nil
	}
	return wire.InsertRepeated(wire.Without(table, virtualHostsField), virtualHostsField, hosts)
}

func describeRoute(position int, encoded []byte) *listedRoute {
	match := wire.Bytes(encoded, routeMatchField)
	route := &listedRoute{position: position, encoded: encoded, costly: isCostly(encoded, match)}
	switch {
	case wire.Field(match, caseSensitiveField) != nil:
	case wire.Field(match, exactPathField) != nil:
		route.prefix = string(wire.Bytes(match, exactPathField))
		route.followers = "?#;"
	case wire.Field(match, pathSeparatedPrefixField) != nil:
		route.prefix = string(wire.Bytes(match, pathSeparatedPrefixField))
		route.followers = "?#;/"
	default:
		route.prefix = string(wire.Bytes(match, prefixField))
	}
	// A key of the tree must be valid UTF-8, and may end at any byte of a prefix.
	for i, character := range route.prefix {
		if character >= utf8.RuneSelf {
			route.prefix = route.prefix[:i]
			route.followers = ""
			break
		}
	}
	return route
}

// isCostly reports whether the route has a regular expression or a filter. Its encoded size then says little about its memory in Envoy.
func isCostly(route, match []byte) bool {
	hasRegex := func(conditions, text protowire.Number) bool {
		return slices.ContainsFunc(wire.Repeated(match, conditions), func(condition []byte) bool {
			return wire.Field(wire.Bytes(condition, text), textRegexField) != nil
		})
	}
	rewritesHeader := func(policy []byte) bool {
		return wire.Field(wire.Bytes(policy, hashHeaderField), hashRewriteField) != nil
	}
	action := wire.Bytes(route, routeActionField)
	return wire.Field(route, routeFiltersField) != nil ||
		wire.Field(action, regexRewriteField) != nil ||
		slices.ContainsFunc(wire.Repeated(action, hashPolicyField), rewritesHeader) ||
		wire.Field(wire.Bytes(route, routeRedirectField), redirectRewriteField) != nil ||
		wire.Field(match, pathRegexField) != nil ||
		wire.Field(match, cookiesField) != nil ||
		hasRegex(headersField, headerTextField) ||
		hasRegex(queryParametersField, queryTextField)
}

// encodeMatcher returns a Matcher that takes the list with the longest prefix of the path.
func encodeMatcher(lists []routeList) []byte {
	var entries [][]byte
	var otherwise []byte
	for _, list := range lists {
		encoded := make([][]byte, len(list.routes))
		for i, route := range list.routes {
			encoded[i] = route.encoded
		}
		action := encodeExtension("routes", "envoy.config.route.v3.RouteList", wire.InsertRepeated(nil, listedRoutesField, encoded))
		onMatch := wire.EncodeBytes(onMatchActionField, action)
		if list.prefix == "" {
			otherwise = wire.EncodeBytes(onNoMatchField, onMatch)
		} else {
			entries = append(entries, encodeSingleEntry(list.prefix, onMatch))
		}
	}
	input := encodeExtension("path", "envoy.type.matcher.v3.HttpRequestHeaderMatchInput", wire.EncodeBytes(inputHeaderField, []byte(":path")))
	tree := wire.AppendBytes(wire.EncodeBytes(treeInputField, input), prefixMapField, slices.Concat(entries...))
	return wire.AppendBytes(otherwise, matcherTreeField, tree)
}

// encodeExtension returns a TypedExtensionConfig. Both that and an Any have a name as their first field, and the content as their second.
func encodeExtension(name, messageName string, message []byte) []byte {
	packed := wire.AppendBytes(wire.EncodeBytes(1, []byte("type.googleapis.com/"+messageName)), 2, message)
	return wire.AppendBytes(wire.EncodeBytes(1, []byte(name)), 2, packed)
}
