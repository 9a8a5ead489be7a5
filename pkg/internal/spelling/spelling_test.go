package spelling

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
)

func TestReadings(t *testing.T) {
	for path, want := range map[string][]string{
		"/admin/users":     nil,
		"/caf%C3%A9":       nil,
		"/caf%c3%a9":       {"/caf%C3%A9"},
		"/a%3Ab[":          {"/a:b%5B"},
		"/100%":            {"/100%25"},
		"/admin;x/users":   {"/admin/users", "/admin"},
		"/admin%3Bx/users": {"/admin;x/users", "/admin/users"},
		"/;/admin":         {"//admin", "/admin", "/"},
		"//admin":          {"/admin"},
		"/a%2fb":           {"/a%2Fb", "/a/b"},
		"/a;x%2Fb":         {"/a;x/b", "/a", "/a/b"},
	} {
		if got, ok := Readings(path); !ok || !slices.Equal(got, want) {
			t.Errorf("%s has the readings %q (%v), want %q", path, got, ok, want)
		}
	}
	for _, path := range []string{"/x/..;a/admin", "/x/..%3b/admin", "/x/.;", "/x%2F..%2Fadmin", "/x/..%5Cadmin", "//a%2fb;x/c%3By//d"} {
		if readings, ok := Readings(path); ok {
			t.Errorf("%s is accepted, with the readings %q", path, readings)
		}
	}
}

// Proxies compute readings only for the paths that PlainTarget does not match.
func TestPlainTargetMatchesExactlyThePathsWithoutReadings(t *testing.T) {
	plain := regexp.MustCompile("^(?:" + PlainTarget + ")$")
	paths := []string{"/", "/a/", "//", "/a//b"}
	for b := range 256 {
		paths = append(paths, fmt.Sprintf("/a%%%02X", b), fmt.Sprintf("/a%%%02x", b))
		if b != '?' {
			paths = append(paths, "/a"+string([]byte{byte(b)}))
		}
	}
	for _, path := range paths {
		readings, _ := Readings(path)
		if plain.MatchString(path) != (len(readings) == 0) || plain.MatchString(path) != plain.MatchString(path+"?a;%2f//") {
			t.Errorf("%q has the readings %q, and PlainTarget gives %v", path, readings, plain.MatchString(path))
		}
	}
}

func TestValidHost(t *testing.T) {
	valid := regexp.MustCompile("^(?:" + ValidHost + ")$")
	for host, want := range map[string]bool{
		"": true, "a.test": true, "A_b.test:8080": true, "a.test:": true, "10.0.0.1": true, "[::1]:80": true,
		"a.test.": false, ".a.test": false, "a..test": false, "a.test:80:80": false, "a.test:x": false, "x@a.test": false,
		"a%2Etest": false, "[a.de]": false, "a.test,b.test": false,
	} {
		if valid.MatchString(host) != want {
			t.Errorf("%q: want %v", host, want)
		}
	}
}

func TestRemovedHeaders(t *testing.T) {
	fromClient := regexp.MustCompile("^(?:" + RemovedFromClient + ")$")
	fromHop := regexp.MustCompile("^(?:" + RemovedFromTrustedHop + ")$")
	for want, names := range map[[2]bool][]string{
		{true, false}:  {"x-forwarded-host", "forwarded", "x-real-ip", "true-client-ip"},
		{true, true}:   {"x-original-url", "x.rewrite_url", "x_real_ip", "x.forwarded.host", "x-forwarded-client_cert", "true_client-ip", "client.ip"},
		{false, false}: {"x-request-id", "trace_id", "x-real-ip-2", "host"},
	} {
		for _, name := range names {
			if got := [2]bool{fromClient.MatchString(name), fromHop.MatchString(name)}; got != want {
				t.Errorf("%s from a client and from a trusted hop: got %v, want %v", name, got, want)
			}
		}
	}
}

func TestLookalikes(t *testing.T) {
	lookalikes := regexp.MustCompile("^(?:" + Lookalikes([]string{"x-auth-user", "user"}) + ")$")
	for name, want := range map[string]bool{"x_auth_user": true, "x-auth.user": true, "x_auth-user": true, "x-auth-user": false, "user": false} {
		if lookalikes.MatchString(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
