package envoy

import (
	"fmt"
	"slices"

	mutationv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/header_mutation/v3"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// errorPageFilters returns filters whose names have no scope, so that a route's replace those of its host. pages may be nil.
// Each filter's context maps a status to the name of a page, and that name to the page if it is one for that filter.
func (b *builder) errorPageFilters(pages *model.ErrorPages) []*corev3.TypedExtensionConfig {
	if pages == nil {
		return nil
	}
	replace := luaContext{}
	fetch := luaContext{}
	for i, page := range slices.Backward(pages.Pages) {
		name := fmt.Sprint("page", i)
		for _, status := range page.Statuses {
			replace[fmt.Sprint(status)] = structpb.NewStringValue(name)
			fetch[fmt.Sprint(status)] = structpb.NewStringValue(name)
		}
		if page.Backend == nil {
			replace[name] = structpb.NewStructValue(&structpb.Struct{Fields: luaContext{
				"body":        structpb.NewStringValue(page.Body),
				"contentType": structpb.NewStringValue(page.ContentType),
			}})
			continue
		}
		fetch[name] = structpb.NewStructValue(&structpb.Struct{Fields: luaContext{
			"cluster": structpb.NewStringValue(b.cluster(page.Backend)),
			"host":    structpb.NewStringValue(serviceHost(page.Backend)),
			"path":    structpb.NewStringValue(page.Path),
		}})
	}
	// A response passes the filters in reverse order.
	filters := []*corev3.TypedExtensionConfig{b.luaFilter("error_page", errorPageSource, replace)}
	if slices.ContainsFunc(pages.Pages, func(page model.ErrorPage) bool { return page.Backend != nil }) {
		filters = append(filters, b.luaFilter("fetch_error_page", fetchErrorPageSource, fetch))
	}
	return filters
}

// ruleErrorPageFilters also replace the host's filter that fetches pages, if the rule has none to fetch.
func (b *builder) ruleErrorPageFilters(pages *model.ErrorPages) []*corev3.TypedExtensionConfig {
	filters := b.errorPageFilters(pages)
	if len(filters) == 1 {
		filters = append(filters, b.extension("fetch_error_page", &mutationv3.HeaderMutation{}))
	}
	return filters
}
