// Package nginx reads the annotations and the ConfigMap of ingress-nginx. It is pure, and it never executes a snippet.
package nginx

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
)

// AnnotationPrefix starts the name of every annotation.
const AnnotationPrefix = "nginx.ingress.kubernetes.io/"

// A Verdict says what becomes of an annotation, a setting or a whole Ingress.
type Verdict string

// The verdicts, from the least to the most serious.
const (
	// Same is served as ingress-nginx serves it.
	Same Verdict = "Same"
	// Unneeded tunes a part of nginx that Envoy does not have.
	Unneeded Verdict = "Unneeded"
	// Ignored has no effect in ingress-nginx either.
	Ignored Verdict = "Ignored"
	// Differs is served with a difference that few applications notice.
	Differs Verdict = "Differs"
	// Unsupported has an effect only in ingress-nginx.
	Unsupported Verdict = "Unsupported"
	// Refused means that the Ingress, or a part of it, is not served.
	Refused Verdict = "Refused"
	// Closed means that paths respond with an error, because something that restricts access cannot be applied.
	Closed Verdict = "Closed"
)

// Breaks reports whether requests that ingress-nginx serves may fail.
func (v Verdict) Breaks() bool { return v == Unsupported || v == Refused || v == Closed }

// A Finding is the verdict on one annotation, setting or field.
type Finding struct {
	Key     string  `json:"key"`
	Verdict Verdict `json:"verdict"`
	// Message gives the cause and the remedy. It is empty for Same.
	Message string `json:"message,omitempty"`
}

// NeighbourKey is the key of a finding whose cause is in another Ingress.
const NeighbourKey = "host"

// NeedsAttention is false for what works as it did, and for the documented differences of valid annotations.
func (f Finding) NeedsAttention() bool { return f.Verdict == Ignored || f.Verdict.Breaks() }

// Permissions are what the platform team allows one namespace.
type Permissions struct {
	Snippets bool
	// Waived has the annotations that are ignored if they cannot be applied, although they may restrict access.
	Waived []string
}

// A Config is what the annotations of one Ingress say, with the ConfigMap's defaults for the rest.
type Config struct {
	Findings []Finding
	// Closed is true if the Ingress's paths must fail, and ClosesHosts if all paths of the hosts that its namespace owns must.
	Closed, ClosesHosts bool
	// Dropped is true if ingress-nginx would ignore the whole Ingress.
	Dropped bool

	UseRegex, FromToWWW, Passthrough bool
	RewriteTarget                    string
	ForwardedPrefix, UpstreamHost    model.Template
	AppRoot                          string
	Aliases                          []string

	SSLRedirect, ForceSSLRedirect, KeepTrailingSlash, PortInRedirects, RelativeRedirects bool
	Permanent, Temporal                                                                  Redirect
	Ciphers                                                                              []string

	Allow, Deny []netip.Prefix
	SatisfyAny  bool
	Basic       BasicAuth
	Auth        ExternalAuth
	GlobalAuth  bool
	Clients     ClientAuth
	Limit       Limit
	CORS        CORS

	Proxy      Proxy
	BackendTLS BackendTLS
	Affinity   Affinity
	Canary     Canary

	ErrorStatuses  []uint32
	DefaultBackend string
	CustomHeaders  string
	MirrorTarget   string
	MirrorHost     string
	AccessLog      bool

	// These are nil if there is no such snippet.
	LocationSnippet, ServerSnippet *Snippet

	hasGlobalAuthURL bool
	permissions      Permissions
}

// A Redirect applies if it has a URL.
type Redirect struct {
	URL    string
	Status uint32
}

// BasicAuth applies if it is enabled. Secret may have the form NAMESPACE/NAME, like every reference in a Config.
type BasicAuth struct {
	Enabled, SecretIsMap bool
	Secret, Realm        string
}

// ExternalAuth applies if it has a URL.
type ExternalAuth struct {
	URL, Method, SignIn, SignInParameter string
	RequestRedirect                      model.Template
	ResponseHeaders                      []string
	AlwaysSetsCookie                     bool
	HeadersConfigMap                     string
	Snippet                              *Snippet
}

// ClientAuth applies if it has a Secret.
type ClientAuth struct {
	Secret, Verify, ErrorPage string
	Depth                     uint32
	Subject                   *model.Pattern
	ForwardCertificate        bool
}

// Limit has the requests that one client address may send.
type Limit struct {
	PerSecond, PerMinute, BurstMultiplier uint32
	Except                                []netip.Prefix
}

// CORS applies if it is enabled.
type CORS struct {
	Enabled, Credentials      bool
	Origins                   []string
	Methods, Headers, Exposed string
	MaxAge                    uint32
}

// Proxy has the settings for requests to a backend.
type Proxy struct {
	Protocol, Balancing                      string
	HashBy                                   model.Template
	ServiceUpstream                          bool
	MaxBodyBytes                             uint64
	BuffersRequests                          bool
	ConnectSeconds, SendSeconds, ReadSeconds uint32
	NextUpstream                             []string
	Tries                                    uint32
	RedirectFrom, RedirectTo                 model.Template
	CookieDomain, CookiePath                 *model.Replacement
}

// BackendTLS applies if it has a Secret.
type BackendTLS struct {
	Secret, Name      string
	Verify, SendsName bool
}

// Affinity applies if it is enabled.
type Affinity struct {
	Enabled, Secure, IgnoresCanary bool
	Cookie, Path, Domain, SameSite string
	MaxAge, Expires                uint32
}

// Canary applies if it is enabled.
type Canary struct {
	Enabled                        bool
	Header, Value, Pattern, Cookie string
	Weight, TotalWeight            uint32
}

// defaultConfig has the defaults of ingress-nginx.
func defaultConfig() Config {
	return Config{
		SSLRedirect: true,
		GlobalAuth:  true,
		AccessLog:   true,
		Permanent:   Redirect{Status: http.StatusMovedPermanently},
		Temporal:    Redirect{Status: http.StatusFound},
		Auth:        ExternalAuth{SignInParameter: "rd"},
		Clients:     ClientAuth{Verify: "on", Depth: 1},
		Limit:       Limit{BurstMultiplier: 5},
		Affinity:    Affinity{Cookie: "INGRESSCOOKIE"},
		CORS: CORS{
			Credentials: true,
			Origins:     []string{"*"},
			Methods:     "GET, PUT, POST, DELETE, PATCH, OPTIONS",
			Headers:     "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization",
			MaxAge:      1728000,
		},
		Proxy: Proxy{
			Protocol:        "HTTP",
			Balancing:       "round_robin",
			MaxBodyBytes:    1 << 20,
			BuffersRequests: true,
			ConnectSeconds:  5,
			SendSeconds:     60,
			ReadSeconds:     60,
			NextUpstream:    []string{"error", "timeout"},
			Tries:           3,
		},
	}
}

// ParseAnnotations reads the annotations of an Ingress. It never fails: the result says what becomes of each.
func ParseAnnotations(annotations map[string]string, settings *Settings, permissions Permissions) *Config {
	c := settings.Defaults
	c.permissions = permissions
	var table []Key
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		key, isOurs := strings.CutPrefix(name, AnnotationPrefix)
		if !isOurs {
			if isLookalike(name) {
				c.report(name, Ignored, "ingress-nginx reads only the annotations that start with %s", AnnotationPrefix)
			}
			continue
		}
		if table == nil {
			table = c.keys()
		}
		if newer := strings.Replace(key, "whitelist", "allowlist", 1); newer != key && strings.TrimSpace(annotations[AnnotationPrefix+newer]) != "" {
			c.report(key, Ignored, "%s takes its place", newer)
			continue
		}
		c.apply(find(table, key), strings.TrimSpace(annotations[name]))
	}
	if c.Basic.Enabled && c.Basic.Secret == "" {
		c.Findings = slices.DeleteFunc(c.Findings, func(f Finding) bool { return f.Key == "auth-type" })
		c.close("auth-type", "It needs the annotation auth-secret")
	}
	c.reportIneffective()
	if c.Dropped && c.RestrictsAccess() {
		// Its requests could otherwise reach the same backend through a wider path.
		c.Dropped = false
		c.Closed = true
	}
	return &c
}

// RestrictsAccess reports whether the Ingress is meant to refuse some clients.
func (c *Config) RestrictsAccess() bool {
	return c.Closed || c.Authenticates() || c.GlobalAuth && c.hasGlobalAuthURL ||
		len(c.Allow)+len(c.Deny) > 0 || c.LocationSnippet.restricts() || c.ServerSnippet.restricts()
}

// Authenticates reports whether the Ingress asks for credentials.
func (c *Config) Authenticates() bool {
	return c.Basic.Enabled || c.Auth.URL != "" || c.Clients.Secret != ""
}

func (c *Config) report(key string, verdict Verdict, format string, args ...any) {
	c.Findings = append(c.Findings, Finding{Key: key, Verdict: verdict, Message: fmt.Sprintf(format, args...)})
}

// close makes the Ingress's paths fail because of an annotation, unless that is waived.
func (c *Config) close(key, cause string) {
	if slices.Contains(c.permissions.Waived, key) {
		c.report(key, Unsupported, "%s. It is ignored, because the operator's flag --ingress-waived-annotations lists it", cause)
		return
	}
	c.Closed = true
	c.ClosesHosts = c.ClosesHosts || key == "server-snippet" || strings.HasPrefix(key, "auth-tls-")
	c.report(key, Closed, "%s. The affected paths respond with 503 until that is corrected or waived", cause)
}

func (c *Config) apply(key Key, value string) {
	switch {
	case value == "" && key.parse != nil:
		c.report(key.Name, Ignored, "It has no value")
		return
	case key.Verdict == Closed:
		if enabled, err := strconv.ParseBool(value); err == nil && !enabled || value == "" {
			c.report(key.Name, Same, "")
		} else {
			c.close(key.Name, key.Note)
		}
		return
	case key.parse == nil:
		c.report(key.Name, key.Verdict, "%s", key.Note)
		return
	}

	before := len(c.Findings)
	err := key.parse(value)
	switch {
	case err == nil && len(c.Findings) > before:
	case err == nil && key.Verdict == Differs:
		c.report(key.Name, Differs, "%s", key.Note)
	case err == nil:
		c.report(key.Name, Same, "")
	case key.ifInvalid == Closed:
		c.close(key.Name, upperFirst(err.Error()))
	case key.ifInvalid == Refused:
		c.Dropped = true
		c.report(key.Name, Refused, "%s. ingress-nginx does not serve such an Ingress either", upperFirst(err.Error()))
	default:
		c.report(key.Name, cmp.Or(key.ifInvalid, Ignored), "%s. It is ignored", upperFirst(err.Error()))
	}
}

func upperFirst(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
