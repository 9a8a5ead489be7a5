package nginx

import (
	"slices"
	"strings"
)

// This file reports annotations that look as if they restricted access, and that do nothing in ingress-nginx either.

// lookalikePrefixes are those of earlier versions of ingress-nginx, and of NGINX's own controller.
var lookalikePrefixes = []string{"ingress.kubernetes.io/", "nginx.ingress.kubernetes.io.", "nginx.org/", "nginx.com/"}

// IsAnnotation reports whether ParseAnnotations has something to say about an annotation.
func IsAnnotation(name string) bool {
	return strings.HasPrefix(name, AnnotationPrefix) || isLookalike(name)
}

// isLookalike leaves out the annotations that Google's controller writes.
func isLookalike(name string) bool {
	return slices.ContainsFunc(lookalikePrefixes, func(prefix string) bool {
		key, found := strings.CutPrefix(name, prefix)
		return found && (restrictsAccess(key) || strings.Contains(key, "snippet") || strings.HasPrefix(prefix, "nginx."))
	})
}

func restrictsAccess(key string) bool {
	return strings.HasPrefix(key, "auth-") || strings.HasPrefix(key, "limit-") || strings.HasSuffix(key, "-source-range")
}

func (c *Config) reportIneffective() {
	for i, finding := range c.Findings {
		var why string
		switch key := finding.Key; {
		case finding.NeedsAttention() || c.Closed:
		case c.Canary.Enabled && restrictsAccess(key):
			why = "A canary has the access rules of its main Ingress, and none of its own"
		case key == "auth-secret" && !c.Basic.Enabled:
			why = "It has no effect without the annotation auth-type"
		case key == "auth-tls-verify-client" && c.Clients.Secret == "" && c.Clients.Verify != "off":
			why = "It has no effect without the annotation auth-tls-secret"
		case key == "auth-signin" && c.Auth.URL == "":
			why = "It has no effect without the annotation auth-url"
		}
		if why != "" {
			c.Findings[i] = Finding{Key: finding.Key, Verdict: Ignored, Message: why}
		}
	}
}
