package envoy

import (
	_ "embed"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	"google.golang.org/protobuf/types/known/structpb"
)

// The sources are constant. Anything else reaches a script as data, through its filter's context or a route's metadata.
var (
	//go:embed lua/list_readings.lua
	listReadingsSource string
	//go:embed lua/check_reading.lua
	checkReadingSource string
	//go:embed lua/refuse_host.lua
	refuseHostSource string
)

// luaFilter returns a filter that runs the source. All filters with the same source share one virtual machine in each worker.
func (b *builder) luaFilter(name, source string, context map[string]*structpb.Value) *corev3.TypedExtensionConfig {
	return b.extension(name, &luav3.Lua{
		DefaultSourceCode: &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: source}},
		SharedVmId:        "gatehouse",
		FilterContext:     &structpb.Struct{Fields: context},
	})
}
