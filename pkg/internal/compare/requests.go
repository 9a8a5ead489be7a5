// Package compare sends the same requests to two ingress controllers, and finds where their answers differ.
package compare

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp/syntax"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
)

// sampleName fills wildcards and names subpaths. An application's log then shows where the requests came from.
const sampleName = "gatehouse-compare"

// A Request is one that both addresses get.
type Request struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	// Ingress is the first that asks for the request, as namespace/name.
	Ingress string `json:"ingress"`
}

func (r Request) String() string { return r.Method + " " + r.URL }

// Requests returns those for the root of each host, for each path, and for what lies beside and beneath each path.
func Requests(ingresses []*networkingv1.Ingress, withHTTPS bool) (requests []Request) {
	seen := map[string]bool{}
	for _, ingress := range ingresses {
		for _, target := range targetsOf(ingress) {
			for _, scheme := range []string{"http", "https"} {
				target.Scheme = scheme
				if seen[target.String()] || scheme == "https" && !withHTTPS {
					continue
				}
				seen[target.String()] = true
				for _, method := range []string{http.MethodGet, http.MethodHead} {
					requests = append(requests, Request{Method: method, URL: target.String(), Ingress: ingress.Namespace + "/" + ingress.Name})
				}
			}
		}
	}
	return requests
}

func targetsOf(ingress *networkingv1.Ingress) (targets []url.URL) {
	config := nginx.ParseAnnotations(ingress.Annotations, nginx.ParseSettings(nil, nil), nginx.Permissions{})
	add := func(host string, paths ...string) {
		host = strings.Replace(cmp.Or(host, "*.invalid"), "*", sampleName, 1)
		for _, path := range paths {
			targets = append(targets, url.URL{Host: host, Path: path})
		}
	}
	if len(ingress.Spec.Rules) == 0 {
		add("", "/")
	}
	for _, alias := range config.Aliases {
		add(alias, "/")
	}
	for _, rule := range ingress.Spec.Rules {
		add(rule.Host, "/")
		if bare, hasWWW := strings.CutPrefix(rule.Host, "www."); config.FromToWWW && hasWWW {
			add(bare, "/")
		} else if config.FromToWWW && rule.Host != "" {
			add("www."+rule.Host, "/")
		}
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			sample := path.Path
			if config.UseRegex || config.RewriteTarget != "" {
				sample = sampleOf(path.Path)
			}
			bare := strings.TrimSuffix(sample, "/")
			add(rule.Host, cmp.Or(bare, "/"), bare+"/", bare+"/"+sampleName)
		}
	}
	return targets
}

// sampleOf returns a short path that an expression matches, or the root if the expression is not RE2.
func sampleOf(expression string) string {
	expression, _ = nginx.WithoutLookAhead(expression)
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return "/"
	}
	return "/" + strings.TrimPrefix(shortMatch(parsed), "/")
}

func shortMatch(expression *syntax.Regexp) string {
	switch expression.Op {
	case syntax.OpLiteral:
		return string(expression.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "x"
	case syntax.OpCharClass:
		for _, character := range "x1X-/" {
			for bounds := range slices.Chunk(expression.Rune, 2) {
				if bounds[0] <= character && character <= bounds[1] {
					return string(character)
				}
			}
		}
		return string(expression.Rune[:min(len(expression.Rune), 1)])
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return shortMatch(expression.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(shortMatch(expression.Sub[0]), expression.Min)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range expression.Sub {
			text.WriteString(shortMatch(part))
		}
		return text.String()
	default:
		return ""
	}
}
