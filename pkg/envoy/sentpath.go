package envoy

import (
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	statevaluev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/common/set_filter_state/v3"
	setstatev3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/set_filter_state/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

// This file keeps a request's path for the access log, which would otherwise show the rewritten one.

const (
	sentPathFilter   = "sent_path"
	sentPathState    = "gatehouse.path"
	currentPath      = "%PATH(NQ:PATH)%"
	sentPathOperator = `%COALESCE({"operators":[{"command":"FILTER_STATE","param":"` + sentPathState + `:PLAIN"},{"command":"PATH","param":"NQ:PATH"}]})%`
)

func rewritesPath(rule *model.Rule) bool {
	return rule.Forwards() && (rule.Rewrite.Path != "" || rule.Rewrite.Prefix != nil || rule.Rewrite.Regex != nil)
}

func keepSentPath() *setstatev3.Config {
	path := &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: currentPath}}
	return &setstatev3.Config{OnRequestHeaders: []*statevaluev3.FilterStateValue{{
		Key:        &statevaluev3.FilterStateValue_ObjectKey{ObjectKey: sentPathState},
		FactoryKey: "envoy.string",
		Value: &statevaluev3.FilterStateValue_FormatString{FormatString: &corev3.SubstitutionFormatString{
			Format: &corev3.SubstitutionFormatString_TextFormatSource{TextFormatSource: path},
		}},
	}}}
}
