package explain_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/recorded"
)

var ingressOptions = ingress.Options{AllowSnippets: true, AllowedHosts: []string{"203.0.113.9"}}

// disagreement returns what is wrong with an answer. It leaves out what a backend, an authorizer or the client's address decides.
func disagreement(answer explain.Answer, request recorded.Request) string {
	want := request.Want
	forwarded := len(answer.Backends) > 0
	_, rewritten, _ := strings.Cut(answer.Outcome, ", with the path ")
	switch {
	case want.Backend == "errors" || want.Backend == "" && len(answer.Policies) > 0:
	case want.Backend == "" && forwarded:
		if want.Status < "500" && want.Status != "404" {
			return "the status"
		}
	case want.Backend == "":
		if fmt.Sprint(answer.Status) != string(want.Status) || !strings.HasSuffix(answer.Outcome, want.Location) {
			return "the status or the location"
		}
	case !forwarded || !strings.Contains(answer.Outcome, "-"+want.Backend+":"):
		return "the backend"
	case rewritten != want.Path && (rewritten != "" || want.Path != strings.Fields(request.Send)[1]):
		return "the path"
	}
	return ""
}

func TestExplainAgreesWithTheRecordedAnswersOfIngressNginx(t *testing.T) {
	compared := 0
	for _, batch := range recorded.Batches(recorded.Load("127.0.0.1", "203.0.113.9:80")) {
		instance := model.Instance{Ports: ingresses.Translate(recorded.Objects(batch), ingressOptions).Ports}
		for _, group := range batch {
			for i, request := range group.Requests {
				converted, ok := group.ForExplain(request)
				if !ok || request.Repeat > 0 || recorded.Differences[group.ID(i)] != "" {
					continue
				}
				answer, err := explain.Explain(instance, translate.Outline{}, converted)
				if err != nil {
					continue
				}
				compared++
				if part := disagreement(answer, request); part != "" {
					t.Errorf("%s: %s of %q differs from %+v", group.ID(i), part, answer.Outcome, request.Want)
				}
			}
		}
	}
	if compared < 450 {
		t.Errorf("only %d requests were compared", compared)
	}
}

func TestExplainAnIngress(t *testing.T) {
	c := ingresses.WithSettings("")
	ingresses.Add(c, "open", "a.test", "", "/ web", "/gone missing")
	ingresses.Add(c, "admin", "a.test", ingresses.Password+", limit-rps: '1'", "/admin web")
	ingresses.Add(c, "closed", "a.test", "enable-modsecurity: 'true'", "/closed web")
	ingresses.Add(c, "detour", "a.test", "configuration-snippet: 'rewrite ^ /admin last;'", "/detour web")
	ingresses.Add(c, "stream", "stream.test", "ssl-passthrough: 'true'", "/ web")
	instance := model.Instance{Ports: ingresses.Translate(c, ingressOptions).Ports}
	for address, want := range map[string]string{
		"http://a.test/admin/x":    "Forwarded to ns/web:80 Ingress/ns/admin/0 [{ns/admin rate limit} {ns/admin auth-secret}]",
		"http://a.test/admin;x":    "400: the path is ambiguous. A backend could read it as /admin",
		"http://a.test/x/../admin": "307 to /admin",
		"http://a.test/closed":     "503: the path is closed",
		"http://a.test/gone":       "503: the backend does not exist",
		"http://a.test/detour":     "403: the path is rewritten to one with other access rules",
		"http://b.test":            "404: no path",
		"https://stream.test":      "The connection is forwarded to ns/web:80, because of ssl-passthrough",
	} {
		parsed, _ := url.Parse(address)
		answer, err := explain.Explain(instance, translate.Outline{}, explain.Request{URL: parsed})
		if got := fmt.Sprintf("%s %s %v", answer.Outcome, answer.Rule, answer.Policies); err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q and %v, want %q", address, got, err, want)
		}
	}
}
