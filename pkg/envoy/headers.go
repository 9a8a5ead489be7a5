package envoy

import (
	"regexp"
	"strconv"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	corsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/cors/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

const corsFilter = "envoy.filters.http.cors"

func isEmpty(edit model.HeaderEdit) bool { return len(edit.Set)+len(edit.Add)+len(edit.Remove) == 0 }

// escapeFormat keeps Envoy from interpreting % as the start of a format command.
func escapeFormat(text string) string { return strings.ReplaceAll(text, "%", "%%") }

func headersToAdd(edit model.HeaderEdit) (options []*corev3.HeaderValueOption) {
	add := func(headers []model.Header, action corev3.HeaderValueOption_HeaderAppendAction) {
		for _, header := range headers {
			value := escapeFormat(header.Value)
			options = append(options, &corev3.HeaderValueOption{Header: &corev3.HeaderValue{Key: header.Name, Value: value}, AppendAction: action})
		}
	}
	add(edit.Set, corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD)
	add(edit.Add, corev3.HeaderValueOption_APPEND_IF_EXISTS_OR_ADD)
	return options
}

func (b *builder) corsPolicy(cors *model.CORS) *anypb.Any {
	policy := &corsv3.CorsPolicy{
		AllowMethods:                 strings.Join(cors.Methods, ", "),
		AllowHeaders:                 strings.Join(cors.Headers, ", "),
		ExposeHeaders:                strings.Join(cors.Exposed, ", "),
		MaxAge:                       strconv.Itoa(int(cors.MaxAgeSeconds)),
		AllowCredentials:             wrapperspb.Bool(cors.Credentials),
		ForwardNotMatchingPreflights: wrapperspb.Bool(false),
	}
	for _, origin := range cors.Origins {
		text := model.Text{Value: origin}
		if before, after, wild := strings.Cut(origin, "*"); wild && before != "" {
			text = model.Text{Kind: model.Regex, Value: regexp.QuoteMeta(before) + `[^/:]+` + regexp.QuoteMeta(after)}
		}
		// Envoy allows every origin if a matcher matches "*".
		policy.AllowOriginStringMatch = append(policy.AllowOriginStringMatch, stringMatcher(text))
	}
	return b.pack(policy)
}
