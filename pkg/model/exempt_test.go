package model

import "testing"

func TestExemptPaths(t *testing.T) {
	host := Host{HTTPSRedirect: &HTTPSRedirect{Exempt: &ExemptPaths{Prefixes: []string{"/.well-known/acme", "/health"}}}}
	exempt := host.ExemptPaths()
	for path, want := range map[string]bool{
		"/health": true, "/health/": true, "/health?a=/../%2e": true, "/.well-known/acme/a-B_1.txt": true,
		"/healthz": false, "/xwell-known/acme": false, "/health/..": false, "/health/a.": false, "/health/..;/a": false,
		"/health/%2e%2e/a": false, "/health//a": false, `/health/\a`: false,
	} {
		if exempt.Includes(path) != want {
			t.Errorf("%s must give %t", path, want)
		}
	}
	for path, want := range map[Text]bool{
		{Kind: Prefix}: true, {Kind: Prefix, Value: "/.well-known"}: true, {Kind: Exact, Value: "/health/a"}: true, {Kind: Regex, Value: "/a"}: true,
		{Kind: Prefix, Value: "/admin"}: false, {Kind: Exact, Value: "/"}: false,
	} {
		if exempt.MayMatch(&Match{Path: path}) != want {
			t.Errorf("%+v must give %t", path, want)
		}
	}
	if none := new(Host).ExemptPaths(); none.Includes("/") || none.MayMatch(&Match{Path: Text{Kind: Regex}}) {
		t.Error("a host without policies has exempt paths")
	}
}
