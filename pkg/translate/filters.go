package translate

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
)

const million = 1_000_000

var redirectStatuses = []int{
	http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
}

func applyFilter(rule *model.Rule, f gatewayv1.HTTPRouteFilter, backends *routeBackends) (err error) {
	switch {
	case f.RequestRedirect != nil:
		rule.Redirect, err = redirect(f.RequestRedirect)
	case f.URLRewrite != nil:
		rule.Rewrite, err = rewrite(f.URLRewrite.Hostname, f.URLRewrite.Path)
	case f.RequestMirror != nil:
		err = addMirror(rule, f.RequestMirror, backends)
	case f.CORS != nil:
		rule.CORS, err = cors(f.CORS)
	default:
		err = applyHeaderFilter(&rule.Headers, f)
	}
	return err
}

func redirect(spec *gatewayv1.HTTPRequestRedirectFilter) (*model.Redirect, error) {
	to, err := rewrite(spec.Hostname, spec.Path)
	r := &model.Redirect{
		Rewrite: to,
		Status:  ptr.Deref(spec.StatusCode, http.StatusFound),
		Scheme:  ptr.Deref(spec.Scheme, ""),
		Port:    uint32(ptr.Deref(spec.Port, 0)),
	}
	if !slices.Contains(redirectStatuses, r.Status) || !slices.Contains([]string{"", "http", "https"}, r.Scheme) {
		return nil, fmt.Errorf("a redirect's status must be %s, and its scheme must be http or https", joinWords(redirectStatuses, "or"))
	}
	return r, err
}

func rewrite(host *gatewayv1.PreciseHostname, path *gatewayv1.HTTPPathModifier) (model.Rewrite, error) {
	r := model.Rewrite{Host: string(ptr.Deref(host, ""))}
	if path == nil {
		return r, nil
	}
	value := cmp.Or(ptr.Deref(path.ReplaceFullPath, ""), ptr.Deref(path.ReplacePrefixMatch, ""), "/")
	switch {
	case !pathPattern.MatchString(value):
		return r, fmt.Errorf("the replacement %q is not an absolute path", value)
	case path.Type == gatewayv1.FullPathHTTPPathModifier:
		r.Path = value
	case path.Type == gatewayv1.PrefixMatchHTTPPathModifier:
		r.Prefix = new(strings.TrimRight(value, "/"))
	default:
		return r, fmt.Errorf("path modifier %s is not supported", path.Type)
	}
	return r, nil
}

// addMirror skips a mirror whose backend cannot be resolved. The rule stays valid.
func addMirror(rule *model.Rule, spec *gatewayv1.HTTPRequestMirrorFilter, backends *routeBackends) error {
	part := int64(ptr.Deref(spec.Percent, 100))
	whole := int64(100)
	if spec.Fraction != nil {
		part = int64(spec.Fraction.Numerator)
		whole = int64(ptr.Deref(spec.Fraction.Denominator, 100))
	}
	if part < 0 || part > whole || whole == 0 {
		return errors.New("a mirror's percent or fraction must be between 0 and 100%")
	}
	to, grants := backends.destination(gatewayv1.BackendRef{BackendObjectReference: spec.BackendRef})
	if to.Backend != nil {
		rule.Mirrors = append(rule.Mirrors, model.Mirror{Backend: to.Backend, PerMillion: uint32(part * million / whole)})
		rule.Grants = append(rule.Grants, grants...)
	}
	return nil
}

func cors(spec *gatewayv1.HTTPCORSFilter) (*model.CORS, error) {
	c := &model.CORS{
		Methods:       collapseWildcard(asStrings(spec.AllowMethods)),
		Headers:       collapseWildcard(asStrings(spec.AllowHeaders)),
		Exposed:       asStrings(spec.ExposeHeaders),
		Credentials:   ptr.Deref(spec.AllowCredentials, false),
		MaxAgeSeconds: cmp.Or(spec.MaxAge, 5),
	}
	for _, origin := range asStrings(spec.AllowOrigins) {
		// A browser sends the origin in lower case, and without the default port.
		origin = strings.ToLower(origin)
		defaultPort := ":80"
		if strings.HasPrefix(origin, "https:") {
			defaultPort = ":443"
		}
		c.Origins = append(c.Origins, strings.TrimSuffix(origin, defaultPort))
	}
	for _, name := range slices.Concat(c.Methods, c.Headers, c.Exposed) {
		if err := checkHeaderName(name); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// collapseWildcard drops the other entries of a list that contains "*".
func collapseWildcard(list []string) []string {
	if slices.Contains(list, "*") {
		return []string{"*"}
	}
	return list
}
