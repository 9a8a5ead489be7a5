package envoy

import (
	"strings"

	mutationrulesv3 "github.com/envoyproxy/go-control-plane/envoy/config/common/mutation_rules/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	rbacv3 "github.com/envoyproxy/go-control-plane/envoy/config/rbac/v3"
	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"
	metadatav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_to_metadata/v3"
	rbacfilterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// rewriteCheckFilters refuse a request whose rewritten path would have a dot segment. A capture can start or end inside a segment,
// so /static../admin could become /public/../admin. Only the router rewrites, so these filters compute its result in advance.
func (b *builder) rewriteCheckFilters(rule *model.Rule) []*corev3.TypedExtensionConfig {
	rewrite := rule.Rewrite.Regex
	if rewrite == nil || !strings.Contains(rewrite.Substitution, `\`) || !rule.Forwards() {
		return nil
	}
	const header, namespace, key = "x-gatehouse-path", "gatehouse.rewrite", "path"
	copyPath := &mutationrulesv3.HeaderMutation{Action: &mutationrulesv3.HeaderMutation_Append{Append: &corev3.HeaderValueOption{
		Header:       &corev3.HeaderValue{Key: header, Value: "%PATH(NQ:PATH)%"},
		AppendAction: corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD,
	}}}
	compute := &metadatav3.Config_Rule{Header: header, Remove: true, OnHeaderPresent: &metadatav3.Config_KeyValuePair{
		MetadataNamespace: namespace,
		Key:               key,
		RegexValueRewrite: substitute(rewrite.Pattern, rewrite.Substitution),
	}}
	result := func(value *matcherv3.ValueMatcher) *rbacv3.Principal {
		return metadataPrincipal(namespace, []string{key}, value)
	}
	// Envoy stores no result of 8 KiB or more, so a missing one is refused too.
	present := result(&matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_PresentMatch{PresentMatch: true}})
	escapes := result(&matcherv3.ValueMatcher{MatchPattern: &matcherv3.ValueMatcher_StringMatch{
		StringMatch: stringMatcher(model.Text{Kind: model.Regex, Value: spelling.ParentSegment}),
	}})
	return []*corev3.TypedExtensionConfig{
		b.extension("copy_path", &mutationv3.HeaderMutation{Mutations: &mutationv3.Mutations{RequestMutations: []*mutationrulesv3.HeaderMutation{copyPath}}}),
		b.extension("rewrite_path", &metadatav3.Config{RequestRules: []*metadatav3.Config_Rule{compute}}),
		b.extension("check_path", &rbacfilterv3.RBAC{Rules: allowOnly(allOf([]*rbacv3.Principal{
			present, {Identifier: &rbacv3.Principal_NotId{NotId: escapes}},
		}))}),
	}
}
