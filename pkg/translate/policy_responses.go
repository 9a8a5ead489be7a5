package translate

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/re2"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file compiles the sections of a TrafficPolicy that replace a request's path or its response.

// maxBodyBytes is the CRD's limit, which counts characters, applied to bytes.
const maxBodyBytes = 32 << 10

// replacementReference finds $1 to $9, and $$.
var replacementReference = regexp.MustCompile(`\$[1-9$]`)

func compileRewrite(c *policyCompiler, policy *policySpec) (compiledSection, error) {
	return parsedOnce(c.deps.current.rewrites, c.deps.previous.rewrites, *policy.Rewrite, parseRewrite)
}

func parseRewrite(spec v1alpha1.Rewrite) (compiledSection, error) {
	// The pattern is also checked alone, because an unbalanced parenthesis in it could close the group around it.
	anchored := "^(?:" + spec.Pattern + ")$"
	if err := cmp.Or(re2.Check(spec.Pattern), re2.Check(anchored)); err != nil {
		return compiledSection{}, fmt.Errorf("pattern: %w", err)
	}
	parsed, err := syntax.Parse(anchored, syntax.Perl)
	if err != nil || !pathPattern.MatchString(spec.Replacement) {
		return compiledSection{}, fmt.Errorf("replacement: %q is not an absolute path", spec.Replacement)
	}
	substitution := replacementReference.ReplaceAllStringFunc(spec.Replacement, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		if int(reference[1]-'0') > parsed.MaxCap() {
			err = fmt.Errorf("replacement: the pattern has no capture for %s", reference)
		}
		return `\` + reference[1:]
	})
	rewrite := &model.RegexRewrite{Pattern: anchored, Substitution: substitution}
	return compiledSection{applyToRule: func(rule *model.Rule) { rule.Rewrite.Regex = rewrite }}, err
}

func rewritesPath(rule *model.Rule) bool {
	return rule.Rewrite.Path != "" || rule.Rewrite.Prefix != nil || rule.Redirect != nil
}

func compileDirectResponse(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.DirectResponse
	response := &model.Response{Status: uint32(spec.Status), Body: string(spec.Body)}
	if spec.Body != "" {
		response.ContentType = string(cmp.Or(spec.ContentType, "text/plain; charset=utf-8"))
	}
	return compiledSection{
		applyToRule: func(rule *model.Rule) {
			rule.Response = response
			rule.Redirect = nil
			rule.Destinations = nil
			rule.Mirrors = nil
			rule.Grants = nil
		},
		applyToListener: func(s *listenerSettings) { s.defaultResponse = response },
	}, checkBody(spec.Body)
}

func checkBody(body v1alpha1.ResponseBody) error {
	if len(body) > maxBodyBytes {
		return fmt.Errorf("body has %d bytes, and the limit is %d", len(body), maxBodyBytes)
	}
	if strings.ContainsRune(string(body), 0) {
		return fmt.Errorf("body has a NUL character at byte %d, but must be text", strings.IndexByte(string(body), 0))
	}
	return nil
}

func errorPageReferences(policy *policySpec) (references policyReferences) {
	for _, page := range policy.ErrorPages {
		if page.BackendRef != nil {
			references.services = append(references.services, *page.BackendRef)
		}
	}
	return references
}

// compileErrorPages leaves out a page whose Service cannot be resolved. The compiler has recorded that for the policy's status.
func compileErrorPages(c *policyCompiler, policy *policySpec) (compiledSection, error) {
	pages := &model.ErrorPages{}
	for i, spec := range policy.ErrorPages {
		if err := checkBody(spec.Body); err != nil {
			return compiledSection{}, fmt.Errorf("page %d: %w", i+1, err)
		}
		page := model.ErrorPage{Body: string(spec.Body), ContentType: string(cmp.Or(spec.ContentType, "text/html; charset=utf-8"))}
		if spec.BackendRef != nil {
			backend, err := c.backend(*spec.BackendRef)
			if err != nil {
				continue
			}
			page = model.ErrorPage{Backend: backend, Path: string(cmp.Or(spec.Path, "/"))}
		}
		for _, status := range spec.Statuses {
			page.Statuses = append(page.Statuses, uint32(status))
		}
		pages.Pages = append(pages.Pages, page)
	}
	return compiledSection{
		applyToRule:     func(rule *model.Rule) { rule.ErrorPages = pages },
		applyToListener: func(s *listenerSettings) { s.errorPages = pages },
	}, nil
}
