package envoy

import (
	"cmp"
	"fmt"
	"net/http"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/model"
)

var (
	redirectCodes = map[int]routev3.RedirectAction_RedirectResponseCode{
		http.StatusMovedPermanently:  routev3.RedirectAction_MOVED_PERMANENTLY,
		http.StatusFound:             routev3.RedirectAction_FOUND,
		http.StatusSeeOther:          routev3.RedirectAction_SEE_OTHER,
		http.StatusTemporaryRedirect: routev3.RedirectAction_TEMPORARY_REDIRECT,
		http.StatusPermanentRedirect: routev3.RedirectAction_PERMANENT_REDIRECT,
	}
	schemes      = map[model.Protocol]string{model.HTTP: "http", model.TLS: "https"}
	defaultPorts = map[string]uint32{"http": 80, "https": 443}
)

// redirectOrigin says where the scheme and the port of a redirect come from.
type redirectOrigin struct {
	// scheme is used unless forwardedScheme is set and a trusted hop reports another.
	scheme          string
	forwardedScheme bool
	// port is used unless requestPort is set and the Host header has one. It is 0 for the scheme's default port.
	port        uint32
	requestPort bool
}

func originOf(r *model.Redirect, listener model.Port) redirectOrigin {
	trusted := listener.TrustsHops()
	origin := redirectOrigin{
		scheme:          cmp.Or(r.Scheme, schemes[listener.Protocol]),
		forwardedScheme: r.Scheme == "" && trusted,
		port:            cmp.Or(r.Port, defaultPorts[r.Scheme]),
	}
	if origin.port != 0 {
		return origin
	}
	// Gateway API asks for the listener's port. Behind a node port or a load balancer, clients know the listener by another one.
	origin.requestPort = r.Host == "" || trusted
	if !trusted {
		origin.port = listener.Number
	}
	return origin
}

func redirect(r *model.Redirect, match *model.Match, listener model.Port) *routev3.RedirectAction {
	origin := originOf(r, listener)
	action := &routev3.RedirectAction{
		HostRedirect: r.Host,
		ResponseCode: redirectCodes[r.Status],
		// The scheme is always set, or Envoy would take it from a header that the client controls.
		SchemeRewriteSpecifier: &routev3.RedirectAction_SchemeRedirect{SchemeRedirect: origin.scheme},
	}
	if origin.port != defaultPorts[origin.scheme] {
		action.PortRedirect = origin.port
	}
	switch prefix, regex := rewritePath(r.Rewrite, match); {
	case r.Path != "":
		action.PathRewriteSpecifier = &routev3.RedirectAction_PathRedirect{PathRedirect: r.Path}
	case regex != nil:
		action.PathRewriteSpecifier = &routev3.RedirectAction_RegexRewrite{RegexRewrite: regex}
	case prefix != "":
		action.PathRewriteSpecifier = &routev3.RedirectAction_PrefixRewrite{PrefixRewrite: prefix}
	}
	return action
}

// redirectFilters returns a filter that corrects the Location header, unless the redirect action gets it right by itself.
// That action cannot remove the port of the request's host.
func (b *builder) redirectFilters(r *model.Redirect, listener model.Port) []*corev3.TypedExtensionConfig {
	if r == nil {
		return nil
	}
	origin := originOf(r, listener)
	if !origin.forwardedScheme && !origin.requestPort && (r.Host != "" || origin.port != defaultPorts[origin.scheme]) {
		return nil
	}
	context := luaContext{
		"forwardedScheme": structpb.NewBoolValue(origin.forwardedScheme),
		"requestPort":     structpb.NewBoolValue(origin.requestPort),
	}
	if origin.port != 0 {
		context["port"] = structpb.NewStringValue(fmt.Sprint(origin.port))
	}
	return []*corev3.TypedExtensionConfig{b.luaFilter("redirect", redirectSource, context)}
}
