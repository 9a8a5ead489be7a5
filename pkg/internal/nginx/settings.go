package nginx

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Settings are what ingress-nginx's ConfigMap says.
type Settings struct {
	Findings []Finding
	// Defaults is the Config of an Ingress without annotations. It is closed if a setting that restricts access cannot be applied.
	Defaults Config

	ForwardedHeaders, RealIP, FullForwardedFor, ProxyProtocol bool
	TrustedRanges, BlockedRanges                              []netip.Prefix

	HSTS, HSTSSubdomains, HSTSPreload bool
	HSTSMaxAge                        uint32
	TLS                               model.TLSSettings
	HTTP2                             bool

	RedirectStatus, LimitStatus     uint32
	NoAuthPaths, NoRedirectPaths    []string
	Underscores, KeepServerHeader   bool
	AllowsSnippets, DisableLog      bool
	Gzip, Brotli                    bool
	RequestHeaders, ResponseHeaders string
	HiddenHeaders                   []string
	GlobalAuth                      ExternalAuth
}

const acmePath = "/.well-known/acme-challenge"

// ParseSettings reads the data of the ConfigMap, which may be nil. Like ParseAnnotations, it never fails.
func ParseSettings(data map[string]string, waived []string) *Settings {
	s := &Settings{
		Defaults:        defaultConfig(),
		TrustedRanges:   []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0")},
		HSTS:            true,
		HSTSSubdomains:  true,
		HSTSMaxAge:      31536000,
		HTTP2:           true,
		RedirectStatus:  http.StatusPermanentRedirect,
		LimitStatus:     http.StatusServiceUnavailable,
		NoAuthPaths:     []string{acmePath},
		NoRedirectPaths: []string{acmePath},
		GlobalAuth:      defaultConfig().Auth,
	}
	s.Defaults.permissions = Permissions{Snippets: true, Waived: waived}
	table := s.keys()
	for _, name := range slices.Sorted(maps.Keys(data)) {
		key := find(table, name)
		if key.Verdict == Ignored {
			key = unknownSetting(name, data[name])
		}
		if key.ifInvalid == Refused {
			key.ifInvalid = Ignored
		}
		s.Defaults.apply(key, strings.TrimSpace(data[name]))
	}
	s.Defaults.hasGlobalAuthURL = s.GlobalAuth.URL != ""
	s.Findings = s.Defaults.Findings
	s.Defaults.Findings = slices.Clip(slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool { return f.Verdict != Closed }))
	for i, finding := range s.Defaults.Findings {
		s.Defaults.Findings[i].Key = "ConfigMap " + finding.Key
	}
	return s
}

// tunesNginx matches the settings of nginx's own processes, tables and buffers.
var tunesNginx = regexp.MustCompile(`^(?:worker-.*|max-worker-.*|.*-hash-(?:max|bucket)-size|.*-buffers?(?:-size)?|lua-shared-dicts|reuse-port|` +
	`enable-multi-accept|enable-serial-reloads|ssl-session-cache.*|error-log-(?:level|path)|annotations-risk-level|strict-validate-path-type)$`)

// unknownSetting takes a setting for one that has an effect in ingress-nginx, because it has too many to list.
func unknownSetting(name, value string) Key {
	switch {
	case tunesNginx.MatchString(name):
		return unneeded(name, "It tunes only nginx or its controller")
	case strings.HasPrefix(name, "enable-") && strings.TrimSpace(value) == "false":
		return unneeded(name, "It turns off what Gatehouse does not have")
	}
	return unsupported(name, "Gatehouse does not read this setting. Remove it if you can do without it")
}

// ProxyProtocolSources returns the only peers that may name a client with the PROXY protocol, or nil if all may.
func (s *Settings) ProxyProtocolSources() []netip.Prefix {
	if !s.ProxyProtocol || slices.ContainsFunc(s.TrustedRanges, func(prefix netip.Prefix) bool { return prefix.Bits() == 0 }) {
		return nil
	}
	return s.TrustedRanges
}

// keys returns every setting, with parsers that write to the receiver.
func (s *Settings) keys() []Key {
	const mayRestrict = "It may restrict access, and Gatehouse does not have it. Move its rules into the Ingresses"
	paths := func(target *[]string) parser {
		return listInto(target, maxAliases, func(item string) (path string, err error) {
			err = matching(&path, `/[!-~]*`, "a path")(item)
			return path, err
		})
	}
	keys := []Key{
		served("use-forwarded-headers", boolean(&s.ForwardedHeaders)),
		served("enable-real-ip", boolean(&s.RealIP)),
		served("compute-full-forwarded-for", boolean(&s.FullForwardedFor)),
		served("proxy-real-ip-cidr", ranges(&s.TrustedRanges)).orElse(Closed),
		served("forwarded-for-header", oneOf(new(string), "X-Forwarded-For")).orElse(Closed),
		served("use-proxy-protocol", boolean(&s.ProxyProtocol)).differs("A connection from outside proxy-real-ip-cidr is closed, " +
			"where ingress-nginx would ignore the address that it names"),
		served("block-cidrs", ranges(&s.BlockedRanges)).orElse(Closed),
		served("hsts", boolean(&s.HSTS)),
		served("hsts-include-subdomains", boolean(&s.HSTSSubdomains)),
		served("hsts-preload", boolean(&s.HSTSPreload)),
		served("hsts-max-age", number(&s.HSTSMaxAge, 0, math.MaxUint32)),
		served("ssl-protocols", s.parseProtocols),
		served("use-http2", boolean(&s.HTTP2)),
		served("http-redirect-code", number(&s.RedirectStatus, 301, 308)),
		served("limit-req-status-code", number(&s.LimitStatus, 400, 599)),
		served("no-auth-locations", paths(&s.NoAuthPaths)),
		served("no-tls-redirect-locations", paths(&s.NoRedirectPaths)),
		served("enable-underscores-in-headers", boolean(&s.Underscores)),
		served("allow-backend-server-header", boolean(&s.KeepServerHeader)),
		served("allow-snippet-annotations", boolean(&s.AllowsSnippets)),
		served("disable-access-log", boolean(&s.DisableLog)),
		served("use-gzip", boolean(&s.Gzip)),
		served("enable-brotli", boolean(&s.Brotli)),
		served("proxy-set-headers", reference(&s.RequestHeaders)).differs(ownNamespace),
		served("add-headers", reference(&s.ResponseHeaders)).differs(ownNamespace),
		served("hide-headers", headerNames(&s.HiddenHeaders)),
		closing("enable-owasp-modsecurity-crs", noFirewall),
		closing("block-user-agents", mayRestrict),
		closing("block-referers", mayRestrict),
		closing("http-snippet", mayRestrict),
		closing("server-snippet", mayRestrict),
		closing("location-snippet", mayRestrict),
		unsupported("custom-http-errors", "Put the annotations custom-http-errors and default-backend on the Ingresses"),
	}
	for _, key := range s.GlobalAuth.keys(&s.Defaults) {
		key.Name = "global-" + key.Name
		keys = append(keys, key)
	}
	return append(keys, slices.DeleteFunc(s.Defaults.keys(), func(key Key) bool { return !key.IsDefault })...)
}

const ownNamespace = "The ConfigMap that it names must be in the instance's namespace"

func (s *Settings) parseProtocols(value string) error {
	var versions []string
	for name := range strings.FieldsSeq(value) {
		version := map[string]string{"TLSv1": "1.0", "TLSv1.1": "1.1", "TLSv1.2": "1.2", "TLSv1.3": "1.3"}[name]
		if version == "" {
			return notA(name, "a version such as TLSv1.2")
		}
		versions = append(versions, version)
	}
	s.TLS.MinVersion = slices.Min(versions)
	s.TLS.MaxVersion = slices.Max(versions)
	return nil
}

// StrictTransportSecurity returns the value of that header, or the empty string.
func (s *Settings) StrictTransportSecurity() string {
	if !s.HSTS {
		return ""
	}
	value := fmt.Sprint("max-age=", s.HSTSMaxAge)
	if s.HSTSSubdomains {
		value += "; includeSubDomains"
	}
	if s.HSTSPreload {
		value += "; preload"
	}
	return value
}
