package compare

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
)

func TestRequests(t *testing.T) {
	c := &objects.Cluster{}
	ingresses.Add(c, "plain", "*.a.test", "server-alias: b.test", "/x/ web")
	ingresses.Add(c, "regex", "c.test", "use-regex: 'true', from-to-www-redirect: 'true'", `/v[0-9]+/(a|bc)/[^/]{2}.(/|$)(.*) web`, "/(?<=a) web")
	var got []string
	for _, request := range Requests(translate.OfType[*networkingv1.Ingress](c.Objects), false) {
		if request.Method == http.MethodGet {
			got = append(got, strings.ReplaceAll(strings.TrimPrefix(request.URL, "http://"), sampleName, "*"))
		}
	}
	const want = "[b.test/ *.a.test/ *.a.test/x *.a.test/x/ *.a.test/x/* c.test/ www.c.test/ c.test/v1/a/xxx c.test/v1/a/xxx/ c.test/v1/a/xxx/* c.test/*]"
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) Address {
	plain := httptest.NewServer(handler)
	secure := httptest.NewTLSServer(handler)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	address, err := ParseAddress(plain.Listener.Addr().String() + "," + strings.Split(secure.Listener.Addr().String(), ":")[1])
	if err != nil || !address.HasHTTPS() {
		t.Fatal(address, err)
	}
	return address
}

func TestRun(t *testing.T) {
	var counter atomic.Int64
	controller := func(name string, status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/status":
				w.WriteHeader(status)
			case "/redirect":
				http.Redirect(w, r, "http://elsewhere.invalid/"+name, http.StatusFound)
			case "/body":
				_, _ = fmt.Fprint(w, name)
			case "/dynamic":
				_, _ = fmt.Fprint(w, counter.Add(1))
			case "/error-page":
				http.Error(w, name, http.StatusNotFound)
			case "/closed":
				panic(http.ErrAbortHandler)
			}
		}
	}
	var requests []Request
	for _, path := range []string{"/same", "/status", "/redirect", "/body", "/dynamic", "/error-page", "/closed"} {
		requests = append(requests, Request{Method: http.MethodGet, URL: "https://example.com" + path})
	}
	options := Options{Old: serve(t, controller("old", 401)), New: serve(t, controller("new", 200)), Rate: 50, Timeout: time.Minute}
	start := time.Now()
	differences, err := Run(t.Context(), requests, options)
	if elapsed := time.Since(start); err != nil || elapsed < 6*time.Second/50 {
		t.Errorf("the run took %s, and gave %v", elapsed, err)
	}
	var got []string
	for _, difference := range differences {
		got = append(got, strings.TrimPrefix(difference.URL, "https://example.com")+" "+difference.Parts[0].Name)
	}
	if want := "[/status status /redirect Location /body body /closed status]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}

	closed := httptest.NewServer(nil)
	closed.Close()
	options.New.https = closed.Listener.Addr().String()
	if _, err := Run(t.Context(), requests, options); err == nil || !strings.Contains(err.Error(), options.New.https) {
		t.Errorf("an address that accepts no connection gives %v", err)
	}
}

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]Address{
		"lb.test": {"lb.test:80", "lb.test:443"}, "[::1]:8080": {http: "[::1]:8080"}, "10.0.0.1:1,2": {"10.0.0.1:1", "10.0.0.1:2"}, "http://a": {}, "": {},
	} {
		if got, err := ParseAddress(text); got != want || (err != nil) != (want == Address{}) {
			t.Errorf("%q gives %v and %v", text, got, err)
		}
	}
}
