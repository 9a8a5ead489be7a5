package envoy

import (
	_ "embed"
	"strings"

	"google.golang.org/protobuf/types/known/wrapperspb"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	"google.golang.org/protobuf/types/known/structpb"
)

// The sources are constant. Anything else reaches a script as data, through its filter's context or a route's metadata.
var (
	//go:embed lua/readings.lua
	readingsSource string
	//go:embed lua/list_readings.lua
	listReadingsSource string
	//go:embed lua/check_reading.lua
	checkReadingSource string
	//go:embed lua/refuse_host.lua
	refuseHostSource string
	//go:embed lua/redirect.lua
	redirectSource string
	//go:embed lua/auth_scheme.lua
	authSchemeSource string
	//go:embed lua/grpc_size.lua
	grpcSizeSource string
	//go:embed lua/error_page.lua
	errorPageSource string
	//go:embed lua/fetch_error_page.lua
	fetchErrorPageSource string
	//go:embed lua/authorizer.lua
	authorizerSource string
	//go:embed lua/before_authorizer.lua
	beforeAuthorizerSource string
	//go:embed lua/after_authorizer.lua
	afterAuthorizerSource string
	//go:embed lua/password_hash.lua
	passwordHashSource string
	//go:embed lua/https_redirect.lua
	httpsRedirectSource string
	//go:embed lua/remove_cookies.lua
	removeCookiesSource string
	//go:embed lua/nginx_locate.lua
	nginxLocateSource string
	//go:embed lua/nginx_host.lua
	nginxHostSource string
	//go:embed lua/nginx_variables.lua
	nginxVariablesSource string
	//go:embed lua/nginx_steps.lua
	nginxStepsSource string
	//go:embed lua/nginx_request.lua
	nginxRequestSource string
	//go:embed lua/nginx_response.lua
	nginxResponseSource string
	//go:embed lua/nginx_subrequest.lua
	nginxSubrequestSource string
	//go:embed lua/nginx_forward.lua
	nginxForwardSource string
	//go:embed lua/nginx_errors.lua
	nginxErrorsSource string
)

// A luaContext is the data that one filter gives to its script.
type luaContext = map[string]*structpb.Value

// luaFilter returns a filter that runs the source. All filters with the same source share one virtual machine in each worker.
func (b *builder) luaFilter(name, source string, context luaContext) *corev3.TypedExtensionConfig {
	return b.extension(name, luaConfig(source, context))
}

func luaConfig(source string, context luaContext) *luav3.Lua {
	return &luav3.Lua{
		DefaultSourceCode: luaSource(source),
		// Once a route has been chosen, its filters are fixed. Only the check of spellings may choose again.
		ClearRouteCache: wrapperspb.Bool(source == checkReadingSource),
		SharedVmId:      sharedVM,
		FilterContext:   &structpb.Struct{Fields: context},
	}
}

const sharedVM = "gatehouse"

func luaSource(source string) *corev3.DataSource {
	return &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: minify(source)}}
}

// minify removes comment lines and indentation, because Envoy holds a copy of the source for each route that uses it.
func minify(source string) string {
	var short strings.Builder
	for line := range strings.Lines(source) {
		if line = strings.TrimLeft(line, " "); line != "\n" && !strings.HasPrefix(line, "--") {
			short.WriteString(line)
		}
	}
	return short.String()
}
