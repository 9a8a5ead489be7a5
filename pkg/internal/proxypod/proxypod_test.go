package proxypod

import "testing"

// Browsers keep these names across an upgrade, and old agents must agree with a new operator's routes.
func TestCookieAndStatePrefixesAreFrozen(t *testing.T) {
	oidc := &OIDC{Namespace: "team", Name: "dashboard"}
	if got := oidc.CookiePrefix() + " " + oidc.StatePrefix(); got != "gatehouse-4d4d41f359a7- 4d4d41f359a7-" {
		t.Errorf("got %s", got)
	}
}

// An old agent and a new operator compute these on their own.
func TestReportIDsAreFrozen(t *testing.T) {
	oidc := &OIDC{Namespace: "team", Name: "dashboard", ClientID: "a", Provider: Provider{Issuer: "https://a.test", PrivateHosts: []string{"a.test"}}}
	store := &Store{Address: "valkey:6379", Password: "p"}
	if got := oidc.Provider.ReportID() + " " + oidc.ReportID("secret") + " " + store.ReportID(); got != "5c196664e5a933541879e07bde9c9fc0 bb6eb460a50fa46ad6c74b7d9549cefe 90a9eccced34adcc65185124dfbbf9d8" {
		t.Errorf("got %s", got)
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		`{"gatehouse.dev/sensitive":"a\"b\\","settings":"kept"}`: `{"gatehouse.dev/sensitive":"[redacted]","settings":"kept"}`,
		`   "gatehouse.dev/sensitive": "\nann:$2y$05$x",`:        `   "gatehouse.dev/sensitive": "[redacted]",`,
		`{"script": "get(\"gatehouse.dev/sensitive\")"}`:         `{"script": "get(\"gatehouse.dev/sensitive\")"}`,
	} {
		if got := string(Redact([]byte(text))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
