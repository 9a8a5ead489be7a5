package model

import (
	"regexp"
	"slices"
	"strings"
)

// Variants returns the route, followed by the further routes that proxies try with it. They all have the same rule.
func (r Route) Variants() []Route {
	variants := []Route{r}
	if twin, found := r.CanonicalTwin(); found {
		variants = append(variants, twin)
	}
	if r.Rule.CORS == nil {
		return variants
	}
	for _, variant := range variants {
		for _, match := range preflightMatches(variant.Match, r.Rule.CORS) {
			variants = append(variants, Route{Match: match, Rule: r.Rule})
		}
	}
	return variants
}

var (
	// sentInPreflight are the headers that a preflight request has too.
	sentInPreflight = regexp.MustCompile(`^(host|origin|referer|user-agent|x-forwarded-.*|sec-fetch-site)$`)
	// neverAnnounced are the headers that a browser may send without naming them in the preflight request.
	neverAnnounced = regexp.MustCompile(`^(accept.*|content-language|content-type|content-length|range|cookie|dnt|priority|sec-.*)$`)
)

// preflightMatches match the preflight requests that announce a request for the match, but do not meet it themselves.
// They match nothing else, and the rule's CORS filter answers all such requests, so no backend gets one.
func preflightMatches(match *Match, cors *CORS) []*Match {
	if len(cors.Origins) == 0 {
		return nil
	}
	var announced []Field
	for _, header := range match.Headers {
		switch {
		case sentInPreflight.MatchString(header.Name):
			announced = append(announced, header)
		case !neverAnnounced.MatchString(header.Name):
			list := `(?i)(.*, *)?` + regexp.QuoteMeta(strings.ToLower(header.Name)) + `( *,.*)?`
			announced = append(announced, Field{Name: "access-control-request-headers", Text: Text{Kind: Regex, Value: list}})
		}
	}
	method := Text{Kind: Regex, Value: ".+"}
	if match.Method != "" {
		method = Text{Value: match.Method}
	}
	withHeaders := func(headers []Field) *Match {
		preflight := []Field{{Name: "origin", Text: cors.anyOrigin()}, {Name: "access-control-request-method", Text: method}}
		return &Match{Path: match.Path, Method: "OPTIONS", Headers: slices.Concat(preflight, headers), Queries: match.Queries}
	}

	var matches []*Match
	if match.Method != "" {
		// A load balancer may add the matched headers to the preflight request too.
		matches = append(matches, withHeaders(match.Headers))
	}
	if !slices.Equal(announced, match.Headers) {
		matches = append(matches, withHeaders(announced))
	}
	return matches
}

// anyOrigin matches the allowed origins. A preflight request from another one may be for another rule.
func (c *CORS) anyOrigin() Text {
	var patterns []string
	for _, origin := range c.Origins {
		if origin == "*" {
			return Text{Kind: Regex, Value: ".+"}
		}
		patterns = append(patterns, strings.Replace(regexp.QuoteMeta(origin), `\*`, `[^/:]+`, 1))
	}
	return Text{Kind: Regex, Value: strings.Join(patterns, "|")}
}
