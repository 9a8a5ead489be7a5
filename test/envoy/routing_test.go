//go:build envoy

package envoy_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"gatehouse.dev/gatehouse/test/objects"
)

func echo(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, r.RequestURI+" "+strings.Join(r.Header.Values("X-Offer"), ","))
}

func TestUserTextIsNeverInterpreted(t *testing.T) {
	const offer = `50%off %REQ(x-secret)% %% $(A) "q" \n é`
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(echo, plainGateway+`
kind: HTTPRoute
metadata: {name: r}
spec:
  parentRefs: [{name: gw}]
  rules:
    - matches: [{path: {value: /offer}}]
      filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Offer, value: '`+offer+`'}]}}]
      backendRefs: [$BACKEND]
    - matches: [{path: {type: RegularExpression, value: "/u/[a-zA-Z0-9-]{36}"}}]
      backendRefs: [$BACKEND]
    - matches: [{path: {value: /a.b+(c)}}]
      filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]
      backendRefs: [$BACKEND]
    - matches: [{path: {value: /full}}]
      filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: /$1%25}}}]
      backendRefs: [$BACKEND]
    - matches: [{path: {value: /admin}}]`)
	})
	id := "/u/" + strings.Repeat("a", 36)
	for path, want := range map[string]string{
		"/offer":          "200 /offer " + offer,
		id:                "200 " + id + " ",
		id + "a":          "404 ",
		"/a.b+(c)/d?e=f":  "200 /d?e=f ",
		"/a.b+(c)":        "200 / ",
		"/aXbb(c)":        "404 ",
		"/full/x?y":       "200 /$1%25?y ",
		"/offer/../admin": "500 ",
		"//admin":         "500 ",
	} {
		if got := r.get(r.port, path); got != want {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
}

// The conformance suite lists these two features, but does not test them.
func TestRetriesAfterATimeoutAndAfterABrokenConnection(t *testing.T) {
	var tries atomic.Int64
	failsTwice := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch {
		case tries.Add(1) > 2:
			_, _ = fmt.Fprint(w, "try ", tries.Load())
		case r.URL.RawQuery == "hang":
			<-r.Context().Done()
		default:
			panic(http.ErrAbortHandler)
		}
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(failsTwice, plainGateway+`
kind: HTTPRoute
metadata: {name: r}
spec:
  parentRefs: [{name: gw}]
  rules:
    - {matches: [{path: {value: /retried}}], retry: {attempts: 2, backoff: 10ms}, timeouts: {backendRequest: 1s}, backendRefs: [$BACKEND]}
    - {matches: [{path: {value: /once}}], timeouts: {backendRequest: 1s}, backendRefs: [$BACKEND]}`)
	})
	for path, want := range map[string]string{"/retried?hang": "200 try 3", "/retried?break": "200 try 3", "/once?hang": "504 ", "/once?break": "503 "} {
		tries.Store(0)
		// A GET would be retried after a broken connection even without the rule's retry.
		response := r.send(path, strings.NewReader("body"))
		if got := fmt.Sprint(response.status, " ", response.body); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %q", path, got, want)
		}
	}
}
