package nginx

import (
	"cmp"
	"math"
	"slices"
)

// A Key is an annotation, or a setting of the ConfigMap.
type Key struct {
	Name string
	// Verdict is that on a valid value.
	Verdict Verdict
	// Note says how it differs, or what to do in its place.
	Note string
	// IsDefault is true if the ConfigMap's setting of the same name gives the annotation's default.
	IsDefault bool

	parse parser
	// ifInvalid is the verdict on a value that parse refuses. It is empty for Ignored.
	ifInvalid Verdict
}

func served(name string, parse parser) Key { return Key{Name: name, Verdict: Same, parse: parse} }

func unneeded(name, note string) Key { return Key{Name: name, Verdict: Unneeded, Note: note} }

func unsupported(name, note string) Key { return Key{Name: name, Verdict: Unsupported, Note: note} }

// closing is for what restricts access and cannot be applied.
func closing(name, note string) Key { return Key{Name: name, Verdict: Closed, Note: note} }

func (k Key) differs(note string) Key {
	k.Verdict = Differs
	k.Note = note
	return k
}

func (k Key) orElse(verdict Verdict) Key {
	k.ifInvalid = verdict
	return k
}

func (k Key) withDefault() Key {
	k.IsDefault = true
	return k
}

// IfInvalid returns the verdict on an invalid value. It is empty if the value is never read.
func (k Key) IfInvalid() Verdict {
	if k.parse == nil {
		return ""
	}
	return cmp.Or(k.ifInvalid, Ignored)
}

func find(table []Key, name string) Key {
	if i := slices.IndexFunc(table, func(key Key) bool { return key.Name == name }); i >= 0 {
		return table[i]
	}
	return Key{Name: name, Verdict: Ignored, Note: "ingress-nginx has no such annotation"}
}

// keys returns every annotation, with parsers that write to the receiver.
func (c *Config) keys() []Key {
	return slices.Concat(c.routingKeys(), c.accessKeys(), c.Auth.keys(c), c.backendKeys(), c.balancingKeys(), c.responseKeys(), otherKeys)
}

func (c *Config) routingKeys() []Key {
	return []Key{
		served("use-regex", boolean(&c.UseRegex)).differs("Expressions are RE2, with one negative look-ahead after a literal start that is not repeated or optional. " +
			"A path that needs more of PCRE is reported"),
		served("rewrite-target", c.parseRewriteTarget),
		served("x-forwarded-prefix", template(&c.ForwardedPrefix)).orElse(Unsupported),
		served("app-root", matching(&c.AppRoot, `/[!-#%-~]{0,1000}`, "a path")),
		served("server-alias", hostNames(&c.Aliases)).orElse(Unsupported),
		served("from-to-www-redirect", boolean(&c.FromToWWW)),
		served("permanent-redirect", matching(&c.Permanent.URL, redirectURL, "a URL without variables or a fragment")).orElse(Refused),
		served("permanent-redirect-code", number(&c.Permanent.Status, 300, 308)),
		served("temporal-redirect", matching(&c.Temporal.URL, redirectURL, "a URL without variables or a fragment")).orElse(Refused),
		served("temporal-redirect-code", number(&c.Temporal.Status, 300, 307)),
		served("relative-redirects", boolean(&c.RelativeRedirects)).withDefault(),
		served("ssl-redirect", boolean(&c.SSLRedirect)).withDefault(),
		served("force-ssl-redirect", boolean(&c.ForceSSLRedirect)).withDefault(),
		served("preserve-trailing-slash", boolean(&c.KeepTrailingSlash)).withDefault(),
		served("use-port-in-redirects", boolean(&c.PortInRedirects)).withDefault(),
		served("ssl-passthrough", boolean(&c.Passthrough)).differs("It needs no flag. Address lists apply to the connection, " +
			"and it has no effect on a host that asks for credentials"),
		served("ssl-ciphers", ciphers(&c.Ciphers)).orElse(Unsupported).withDefault().differs("Only the full names of the suites that Envoy has are used"),
		served("configuration-snippet", c.snippet("configuration-snippet", &c.LocationSnippet, inLocation)).orElse(Closed),
		served("server-snippet", c.snippet("server-snippet", &c.ServerSnippet, inServer)).orElse(Closed),
	}
}

func (c *Config) accessKeys() []Key {
	const onePerProxy = "Each proxy counts by itself, as each nginx does. Responses carry rate limit headers"
	return []Key{
		served("allowlist-source-range", ranges(&c.Allow)).orElse(Closed),
		served("whitelist-source-range", ranges(&c.Allow)).orElse(Closed).withDefault(),
		served("denylist-source-range", ranges(&c.Deny)).orElse(Closed).withDefault(),
		served("satisfy", lowerCaseOnly(choice(&c.SatisfyAny, "any", "all"))).differs("A listed address replaces authentication, " +
			"but a password does not replace auth-url"),
		served("auth-type", choice(&c.Basic.Enabled, "basic")).orElse(Closed),
		served("auth-secret", reference(&c.Basic.Secret)).orElse(Closed),
		served("auth-secret-type", choice(&c.Basic.SecretIsMap, "auth-map", "auth-file")),
		served("auth-realm", matching(&c.Basic.Realm, `[ !#-\[\]-~]{1,256}`, "ASCII text without quotes")),
		served("enable-global-auth", boolean(&c.GlobalAuth)),
		served("auth-tls-secret", reference(&c.Clients.Secret)).orElse(Closed),
		served("auth-tls-verify-client", lowerCaseOnly(oneOf(&c.Clients.Verify, "on", "off", "optional", "optional_no_ca"))),
		served("auth-tls-verify-depth", number(&c.Clients.Depth, 1, 100)),
		served("auth-tls-error-page", matching(&c.Clients.ErrorPage, redirectURL, "a URL without variables or a fragment")),
		served("auth-tls-match-cn", c.parseSubjectPattern).orElse(Closed),
		served("auth-tls-pass-certificate-to-upstream", boolean(&c.Clients.ForwardCertificate)),
		served("limit-rps", number(&c.Limit.PerSecond, 0, 1_000_000)).orElse(Refused).differs(onePerProxy),
		served("limit-rpm", number(&c.Limit.PerMinute, 0, 1_000_000)).orElse(Refused).differs(onePerProxy),
		served("limit-burst-multiplier", number(&c.Limit.BurstMultiplier, 1, 1000)),
		served("limit-allowlist", ranges(&c.Limit.Except)).orElse(Refused),
		served("limit-whitelist", ranges(&c.Limit.Except)).orElse(Refused),
	}
}

// keys also serves the ConfigMap, in which each has the prefix "global-".
func (a *ExternalAuth) keys(c *Config) []Key {
	return []Key{
		served("auth-url", a.parseURL).orElse(Closed).differs("It reaches Services, the paths of its own namespace's Ingresses, " +
			"and the hosts in --ingress-allowed-hosts. It has 10 seconds to answer"),
		served("auth-method", oneOf(&a.Method, "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")),
		served("auth-signin", a.parseSignIn).orElse(Unsupported),
		served("auth-signin-redirect-param", matching(&a.SignInParameter, `[-\w.]{1,256}`, "the name of a parameter")),
		served("auth-request-redirect", template(&a.RequestRedirect)).orElse(Unsupported),
		served("auth-response-headers", headerNames(&a.ResponseHeaders)).orElse(Closed),
		served("auth-always-set-cookie", boolean(&a.AlwaysSetsCookie)),
		served("auth-proxy-set-headers", reference(&a.HeadersConfigMap)).orElse(Closed),
		served("auth-snippet", c.snippet("auth-snippet", &a.Snippet, inSubrequest)).orElse(Closed),
	}
}

func (c *Config) backendKeys() []Key {
	p := &c.Proxy
	return []Key{
		served("backend-protocol", c.parseProtocol),
		served("upstream-vhost", c.parseUpstreamHost).orElse(Refused),
		served("service-upstream", boolean(&p.ServiceUpstream)).withDefault(),
		served("proxy-body-size", size(&p.MaxBodyBytes)).withDefault(),
		served("proxy-request-buffering", choice(&p.BuffersRequests, "on", "off")).withDefault().differs(
			"A body of unknown length is buffered only if proxy-body-size is at most 1m. Otherwise the backend gets it in chunks"),
		served("proxy-connect-timeout", number(&p.ConnectSeconds, 1, maxSeconds)).withDefault(),
		served("proxy-send-timeout", number(&p.SendSeconds, 1, maxSeconds)).withDefault(),
		served("proxy-read-timeout", number(&p.ReadSeconds, 1, maxSeconds)).withDefault(),
		served("proxy-next-upstream", p.parseNextUpstream).withDefault(),
		served("proxy-next-upstream-tries", number(&p.Tries, 0, 10)).withDefault(),
		served("proxy-ssl-secret", reference(&c.BackendTLS.Secret)).orElse(Closed),
		served("proxy-ssl-verify", choice(&c.BackendTLS.Verify, "on", "off")),
		served("proxy-ssl-name", matching(&c.BackendTLS.Name, `[-\w.]{1,253}`, "a host name")).orElse(Unsupported),
		served("proxy-ssl-server-name", choice(&c.BackendTLS.SendsName, "on", "off")),
		served("mirror-target", matching(&c.MirrorTarget, `https?://[-\w.]+(:\d+)?/?\$request_uri`, "a URL that ends in $request_uri")).
			orElse(Unsupported).differs("It reaches Services and the hosts in --ingress-allowed-hosts, and gets the path that the backend gets"),
		served("mirror-host", matching(&c.MirrorHost, `[-\w.]{1,253}(:\d+)?`, "a host name")).orElse(Unsupported),
	}
}

func (c *Config) balancingKeys() []Key {
	const (
		cookieName      = "[-!#%&'*+.^`|~\\w]{1,256}"
		cookieAttribute = `[!-:<-~]+`
	)
	a := &c.Affinity
	return []Key{
		served("load-balance", oneOf(&c.Proxy.Balancing, "round_robin", "ewma")).withDefault().differs("ewma chooses the endpoint with the fewest requests"),
		served("upstream-hash-by", template(&c.Proxy.HashBy)).orElse(Unsupported).differs("A key may reach another endpoint than before the cut-over"),
		served("affinity", choice(&a.Enabled, "cookie")).differs("A client may reach another endpoint than before the cut-over"),
		served("affinity-mode", c.parseAffinityMode),
		served("affinity-canary-behavior", choice(&a.IgnoresCanary, "legacy", "sticky")),
		served("session-cookie-name", matching(&a.Cookie, cookieName, "the name of a cookie")),
		served("session-cookie-path", matching(&a.Path, cookieAttribute, "a path")),
		served("session-cookie-domain", matching(&a.Domain, cookieAttribute, "a domain")),
		served("session-cookie-samesite", oneOf(&a.SameSite, "None", "Lax", "Strict")),
		served("session-cookie-secure", boolean(&a.Secure)),
		served("session-cookie-max-age", number(&a.MaxAge, 0, math.MaxInt32)),
		served("session-cookie-expires", number(&a.Expires, 0, math.MaxInt32)),
		served("canary", boolean(&c.Canary.Enabled)).differs("A canary takes only requests for its own host, and only from its own namespace"),
		served("canary-by-header", matching(&c.Canary.Header, `[-\w]{1,256}`, "the name of a header")),
		served("canary-by-header-value", matching(&c.Canary.Value, `[ -~]+`, "ASCII text")),
		served("canary-by-header-pattern", expression(&c.Canary.Pattern)).orElse(Unsupported),
		served("canary-by-cookie", matching(&c.Canary.Cookie, cookieName, "the name of a cookie")),
		served("canary-weight", number(&c.Canary.Weight, 0, math.MaxInt32)),
		served("canary-weight-total", number(&c.Canary.TotalWeight, 0, math.MaxInt32)),
	}
}

func (c *Config) responseKeys() []Key {
	const nameList = `[-\w*]+( *, *[-\w*]+)*,?`
	return []Key{
		served("enable-cors", boolean(&c.CORS.Enabled)),
		served("cors-allow-origin", c.parseOrigins),
		served("cors-allow-methods", matching(&c.CORS.Methods, nameList, "a list of methods")),
		served("cors-allow-headers", matching(&c.CORS.Headers, nameList, "a list of headers")),
		served("cors-expose-headers", matching(&c.CORS.Exposed, nameList, "a list of headers")),
		served("cors-allow-credentials", boolean(&c.CORS.Credentials)),
		served("cors-max-age", number(&c.CORS.MaxAge, 0, math.MaxInt32)),
		served("custom-http-errors", statuses(&c.ErrorStatuses)).orElse(Refused).differs("The error backend gets no request body, " +
			"and has 2 seconds for a page of at most 128 KiB"),
		served("default-backend", matching(&c.DefaultBackend, `[-a-z0-9]{1,63}`, "the name of a Service")),
		served("custom-headers", reference(&c.CustomHeaders)).differs("The headers need not be in global-allowed-response-headers"),
		served("proxy-redirect-from", prefix(&c.Proxy.RedirectFrom)).orElse(Unsupported).withDefault(),
		served("proxy-redirect-to", prefix(&c.Proxy.RedirectTo)).orElse(Unsupported).withDefault(),
		served("proxy-cookie-domain", replacement(&c.Proxy.CookieDomain)).orElse(Unsupported).withDefault(),
		served("proxy-cookie-path", replacement(&c.Proxy.CookiePath)).orElse(Unsupported).withDefault(),
		served("enable-access-log", boolean(&c.AccessLog)),
	}
}

const (
	noBuffers   = "Envoy streams with flow control, and accepts 60 KiB of headers"
	keepsAlive  = "Envoy keeps its connections open"
	noFirewall  = "Envoy has no ModSecurity. Put a web application firewall in front, or behind auth-url"
	noTracing   = "Requests for Ingresses are not traced. Move the host to an HTTPRoute, whose Gateway can have tracing"
	noFastCGI   = "Envoy has no FastCGI. Put a web server in front of the application"
	notCached   = "Answers are not cached, so the authorization service gets every request"
	defaultTLS  = "Envoy uses TLS 1.2 or later with its own suites, and accepts chains of any depth"
	noSubsets   = "Each key reaches one endpoint"
	noBandwidth = "The bandwidth of responses is not limited"
)

var otherKeys = []Key{
	unneeded("client-body-buffer-size", noBuffers).withDefault(),
	unneeded("proxy-buffer-size", noBuffers).withDefault(),
	unneeded("proxy-buffering", noBuffers).withDefault(),
	unneeded("proxy-buffers-number", noBuffers).withDefault(),
	unneeded("proxy-busy-buffers-size", noBuffers).withDefault(),
	unneeded("proxy-max-temp-file-size", noBuffers).withDefault(),
	unneeded("auth-keepalive", keepsAlive),
	unneeded("auth-keepalive-requests", keepsAlive),
	unneeded("auth-keepalive-share-vars", keepsAlive),
	unneeded("auth-keepalive-timeout", keepsAlive),
	unneeded("connection-proxy-header", keepsAlive),
	unneeded("proxy-http-version", "Backends get HTTP/1.1").withDefault(),
	unneeded("ssl-prefer-server-ciphers", "Envoy prefers its own order of suites"),
	unneeded("http2-push-preload", "Browsers no longer accept pushed responses"),
	unneeded("enable-rewrite-log", "kubectl gatehouse explain shows how a path is rewritten"),
	unneeded("modsecurity-transaction-id", "It only names requests in the log of ModSecurity"),
	unneeded("session-cookie-change-on-failure", "A retry goes to another endpoint with the same cookie"),

	unsupported("auth-cache-key", notCached),
	unsupported("auth-cache-duration", notCached),
	unsupported("disable-proxy-intercept-errors", "custom-http-errors also replaces the backend's responses"),
	unsupported("enable-opentelemetry", noTracing),
	unsupported("opentelemetry-operation-name", noTracing),
	unsupported("opentelemetry-trust-incoming-span", noTracing),
	unsupported("fastcgi-index", noFastCGI),
	unsupported("fastcgi-params-configmap", noFastCGI),
	unsupported("limit-connections", "The connections of one client are not counted. Use limit-rps"),
	unsupported("limit-rate", noBandwidth).withDefault(),
	unsupported("limit-rate-after", noBandwidth).withDefault(),
	unsupported("mirror-request-body", "A mirror always gets the body"),
	unsupported("proxy-next-upstream-timeout", "Only proxy-next-upstream-tries limits the retries").withDefault(),
	unsupported("proxy-ssl-ciphers", defaultTLS),
	unsupported("proxy-ssl-protocols", defaultTLS),
	unsupported("proxy-ssl-verify-depth", defaultTLS),
	unsupported("session-cookie-conditional-samesite-none", "Every browser gets the same cookie"),
	unsupported("stream-snippet", "Use a Gateway with a TCPRoute or a UDPRoute"),
	unsupported("upstream-hash-by-subset", noSubsets),
	unsupported("upstream-hash-by-subset-size", noSubsets),

	closing("enable-modsecurity", noFirewall).withDefault(),
	closing("enable-owasp-core-rules", noFirewall),
	closing("modsecurity-snippet", noFirewall).withDefault(),
}
