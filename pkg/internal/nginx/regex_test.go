package nginx_test

import (
	"regexp"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/internal/nginx"
)

func TestALookAheadSeesOnlyThePath(t *testing.T) {
	for expression, targets := range map[string]map[string]bool{
		`^/admin/(?!.*\.css$).*`: {"/admin/a.css": true, "/admin/A.CSS?x": true, "/admin/users?x=.css": false, "/admin/a.css/x": false},
		`^/(?![^/]+/public)(.*)`: {"/a/public": true, "/a?/public": false},
		`^/(?!\S{3}$|open)`:      {"/abc?d": true, "/a?b": false, "/open/x": true},
	} {
		match, err := nginx.RegexMatch(expression, true)
		if err != nil {
			t.Fatal(err)
		}
		for target, excepted := range targets {
			if regexp.MustCompile("^(?:"+match.Except+")$").MatchString(target) != excepted {
				t.Errorf("%s, as %s: %s should be excepted: %v", expression, match.Except, target, excepted)
			}
		}
	}
}

func TestALookAheadThatDoesNotApplyExactlyOnceIsRefused(t *testing.T) {
	for _, expression := range []string{`^/((?!admin).)*$`, `^/((?!admin)a|b)`, `^/(?!admin)?x`, `^/((?!admin).*)?`, `^/(?!café)`} {
		if match, err := nginx.RegexMatch(expression, true); err == nil {
			t.Errorf("%s became %+v", expression, match)
		}
	}
}

func TestAPatternNeedsAVariableThatEnvoyCanRead(t *testing.T) {
	for variable, accepted := range map[string]bool{"uri": true, "http_x_user": true, "http_": false, "own": false} {
		if _, err := nginx.NewPattern(variable, "a"); (err == nil) != accepted {
			t.Errorf("$%s gives %v", variable, err)
		}
	}
}

func TestAValueHasFewVariables(t *testing.T) {
	for count, accepted := range map[int]bool{64: true, 65: false} {
		if _, err := nginx.ParseURL("http://a.test/" + strings.Repeat("$uri", count)); (err == nil) != accepted {
			t.Errorf("%d variables give %v", count, err)
		}
	}
}
