package nginx_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/test/recorded"
)

var snippetKeys = []string{"configuration-snippet", "server-snippet", "auth-snippet"}

// parse adds the auth-url without which auth-signin has no effect, and leaves out its finding.
func parse(key, value string) *nginx.Config {
	annotations := map[string]string{nginx.AnnotationPrefix + key: value}
	if key == "auth-signin" {
		annotations[nginx.AnnotationPrefix+"auth-url"] = "http://auth.ns.svc"
	}
	config := nginx.ParseAnnotations(annotations, nginx.ParseSettings(nil, nil), nginx.Permissions{Snippets: true})
	config.Findings = slices.DeleteFunc(config.Findings, func(f nginx.Finding) bool { return f.Key == "auth-url" && key != f.Key })
	return config
}

func worstVerdict(findings []nginx.Finding) nginx.Verdict {
	order := []nginx.Verdict{nginx.Same, nginx.Unneeded, nginx.Differs, nginx.Ignored, nginx.Unsupported, nginx.Refused, nginx.Closed}
	worst := 0
	for _, finding := range findings {
		worst = max(worst, slices.Index(order, finding.Verdict))
	}
	return order[worst]
}

func TestVerdicts(t *testing.T) {
	for verdict, annotations := range map[nginx.Verdict][]string{
		nginx.Same: {
			"proxy-body-size=8M", "rewrite-target=/$2", "backend-protocol=grpc", "cors-allow-origin=https://*.a.test, null", "server-alias=a.test, *.b.test",
			"proxy-next-upstream=error http_503", "denylist-source-range=10.0.0.1, 2001:db8::/32", "upstream-vhost=$host", "proxy-cookie-path=/a /b",
			"auth-tls-match-cn=CN=(a|b)", "auth-response-headers=X-User, X-Mail", "auth-signin=https://$host/start?rd=$escaped_request_uri",
			`configuration-snippet=more_set_headers "X-A: $host"; # a comment`,
			`configuration-snippet=if ($http_user_agent ~* "bot") { return 403; } rewrite ^/a/(.*)$ /b/$1?c=d permanent;`,
			`configuration-snippet=deny 10.0.0.1; allow 10.0.0.0/8; deny all;`,
			`configuration-snippet=auth_request_set $user $upstream_http_x_user; proxy_set_header X-User $user; proxy_hide_header X-A; add_header X-B b always;`,
			`server-snippet=location ~* ^/(?!public/).*\.php$ { deny all; } location = /ping { default_type text/plain; return 200 'pong\n'; }`,
			`auth-snippet=proxy_set_header X-A a;`,
		},
		nginx.Differs:     {"use-regex=true", "affinity-mode=persistent", "ssl-ciphers=ECDHE-RSA-AES128-GCM-SHA256", "auth-url=https://a.test:8443/b?c=$host", "custom-http-errors=404,503"},
		nginx.Unneeded:    {"proxy-buffer-size=16k"},
		nginx.Ignored:     {"rewrite-targte=/", "proxy-body-size=8 MB", "proxy-read-timeout=60s", "cors-allow-origin=a.test", "enable-cors=yes", "proxy-next-upstream=always"},
		nginx.Unsupported: {"backend-protocol=FCGI", "rewrite-target=/$unknown", "limit-rate=1", "ssl-ciphers=RC4", "canary-by-header-pattern=(?<=a)b"},
		nginx.Refused:     {"permanent-redirect=nowhere", "limit-rps=many", "custom-http-errors=x"},
		nginx.Closed: {
			"auth-url=ftp://a", "allowlist-source-range=a.test", "modsecurity-snippet=SecRuleEngine On", "auth-tls-match-cn=(",
			"configuration-snippet=auth_request /a;", "configuration-snippet=return 200", "configuration-snippet=} location / {", `configuration-snippet=return 200 "a;`,
			"configuration-snippet=if ($unknown) { return 403; }", "configuration-snippet=if (-f /a) { return 403; }", "configuration-snippet=rewrite (a /b;",
			"configuration-snippet=" + strings.Repeat("if ($host) {", 10000), "server-snippet=include /etc/passwd;",
		},
	} {
		for _, annotation := range annotations {
			key, value, _ := strings.Cut(annotation, "=")
			if config := parse(key, value); worstVerdict(config.Findings) != verdict {
				t.Errorf("%.200s has the findings %v, want %s", annotation, config.Findings, verdict)
			}
		}
	}
}

func TestEveryRecordedAnnotationGetsAVerdict(t *testing.T) {
	for _, group := range recorded.Load("127.0.0.1", "203.0.113.9:80") {
		for _, ingress := range group.Ingresses {
			for key, value := range ingress.Annotations {
				findings := parse(key, string(value)).Findings
				if !slices.ContainsFunc(findings, func(f nginx.Finding) bool { return f.Key == key && (f.Verdict == nginx.Same || f.Message != "") }) {
					t.Errorf("%s of %s has the findings %v", key, group.Name, findings)
				}
			}
		}
	}
}

func TestSettings(t *testing.T) {
	settings := nginx.ParseSettings(map[string]string{
		"hsts-preload": "true", "hsts-max-age": "60", "ssl-protocols": "TLSv1.3 TLSv1.2", "proxy-body-size": "2k", "no-auth-locations": "/a,/b", "worker-processes": "4",
	}, nil)
	inherited := nginx.ParseAnnotations(nil, settings, nginx.Permissions{})
	got := fmt.Sprintf("%s %s %d %v %s", settings.StrictTransportSecurity(), settings.TLS.MinVersion, inherited.Proxy.MaxBodyBytes, settings.NoAuthPaths, worstVerdict(settings.Findings))
	if want := "max-age=60; includeSubDomains; preload 1.2 2048 [/a /b] Unneeded"; got != want || inherited.RestrictsAccess() {
		t.Errorf("got %s, want %s", got, want)
	}
	restricting := map[string]string{"http-snippet": "deny all;"}
	if !nginx.ParseSettings(restricting, nil).Defaults.Closed || nginx.ParseSettings(restricting, []string{"http-snippet"}).Defaults.Closed {
		t.Error("a setting that may restrict access must close the paths unless it is waived")
	}
}

func TestStepsOfAnnotations(t *testing.T) {
	cors := parse("cors-allow-origin", "https://*.a.test").CORS
	cors.Enabled = true
	steps, err := cors.Steps()
	if err != nil || len(steps) != 2 {
		t.Fatal(steps, err)
	}
	allowed := regexp.MustCompile(steps[0].If[0].Pattern.Regex)
	if !allowed.MatchString("https://b.a.test") || allowed.MatchString("https://b.a.test.evil.test") || allowed.MatchString("https://b.aXtest") {
		t.Errorf("the origins are %s", allowed)
	}
	auth := parse("auth-signin", "https://a.test/start?b=c").Auth
	if got := auth.SignInLocation().Expand(strings.ToUpper); got != "https://a.test/start?b=c&rd=PASS_ACCESS_SCHEME://HTTP_HOSTESCAPED_REQUEST_URI" {
		t.Errorf("the location is %s", got)
	}
	rewrite, err := nginx.RewriteStep("/a(/|$)(.*)", "/$2")
	if err != nil || rewrite.Actions[0].Rewrite.Pattern.Captures != 2 {
		t.Error(rewrite, err)
	}
}

func FuzzSnippet(f *testing.F) {
	for _, group := range recorded.Load("127.0.0.1", "203.0.113.9:80") {
		for _, ingress := range group.Ingresses {
			for _, key := range snippetKeys {
				if text, found := ingress.Annotations[key]; found {
					f.Add(string(text))
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		config := parse("configuration-snippet", text)
		if config.LocationSnippet == nil && !config.Closed && strings.TrimSpace(text) != "" {
			t.Errorf("%q is neither applied nor closes the paths", text)
		}
		// Whatever valid snippet comes first, a directive that cannot be applied must not be lost.
		for _, key := range snippetKeys {
			if !parse(key, text).Closed && !parse(key, text+"\nauth_request /check;").Closed {
				t.Errorf("%q hides a directive in %s", text, key)
			}
		}
		if config.LocationSnippet == nil {
			return
		}
		for _, edit := range slices.Concat(config.LocationSnippet.Added, config.LocationSnippet.Set) {
			if header := edit.Name + edit.Value.Expand(strings.ToLower); strings.ContainsAny(header, "\r\n\x00") {
				t.Errorf("%q sets the header %q", text, header)
			}
		}
	})
}

func TestASettingThatIsNotReadCountsAsUnsupported(t *testing.T) {
	for setting, want := range map[[2]string]nginx.Verdict{
		{"ssl-reject-handshake", "true"}:  nginx.Unsupported,
		{"enable-opentelemetry", "true"}:  nginx.Unsupported,
		{"enable-opentelemetry", "false"}: nginx.Unneeded,
		{"map-hash-bucket-size", "128"}:   nginx.Unneeded,
	} {
		if got := nginx.ParseSettings(map[string]string{setting[0]: setting[1]}, nil).Findings[0].Verdict; got != want {
			t.Errorf("%v is %s, want %s", setting, got, want)
		}
	}
}

func TestOnlyTheExactSpellingLoosensAccess(t *testing.T) {
	parse := func(satisfy, verify string) *nginx.Config {
		annotations := map[string]string{nginx.AnnotationPrefix + "satisfy": satisfy, nginx.AnnotationPrefix + "auth-tls-verify-client": verify}
		return nginx.ParseAnnotations(annotations, nginx.ParseSettings(nil, nil), nginx.Permissions{})
	}
	if c := parse("Any", "Off"); c.SatisfyAny || c.Clients.Verify != "on" {
		t.Errorf("satisfy any is %v, and the client check is %q", c.SatisfyAny, c.Clients.Verify)
	}
	if c := parse("any", "off"); !c.SatisfyAny || c.Clients.Verify != "off" {
		t.Errorf("satisfy any is %v, and the client check is %q", c.SatisfyAny, c.Clients.Verify)
	}
}
