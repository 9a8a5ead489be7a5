package nginx

import (
	"strings"
	"testing"
)

func TestAccessAnnotationsWithoutEffectAreReported(t *testing.T) {
	for given, want := range map[string]string{
		"~canary=true ~whitelist-source-range=192.0.2.0/24": "whitelist-source-range=Ignored",
		"~auth-secret=users":                                        "auth-secret=Ignored",
		"~auth-secret=users ~auth-type=basic":                       "",
		"~auth-tls-verify-client=on":                                "auth-tls-verify-client=Ignored",
		"~auth-tls-verify-client=off":                               "",
		"~auth-signin=https://login.example.com/":                   "auth-signin=Ignored",
		"ingress.kubernetes.io/whitelist-source-range=192.0.2.0/24": "ingress.kubernetes.io/whitelist-source-range=Ignored",
		"nginx.org/server-snippets=deny":                            "nginx.org/server-snippets=Ignored",
		"ingress.kubernetes.io/backends={}":                         "",
	} {
		annotations := map[string]string{}
		for entry := range strings.FieldsSeq(strings.ReplaceAll(given, "~", AnnotationPrefix)) {
			name, value, _ := strings.Cut(entry, "=")
			annotations[name] = value
		}
		var got string
		for _, finding := range ParseAnnotations(annotations, ParseSettings(nil, nil), Permissions{}).Findings {
			if finding.NeedsAttention() {
				got += finding.Key + "=" + string(finding.Verdict)
			}
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", given, got, want)
		}
	}
}
