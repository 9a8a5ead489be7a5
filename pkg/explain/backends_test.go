package explain_test

import (
	"net/http"
	"testing"

	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
)

func TestAMissingBackendDoesNotAnswerForOneWithoutEndpoints(t *testing.T) {
	problemOf := func(port model.ServicePort) string { return map[string]string{"empty": "no endpoint"}[port.Name] }
	for _, tc := range []struct {
		path, backend string
		status        int
		outcome       string
	}{
		{path: "/", backend: "ns/empty:1", status: http.StatusServiceUnavailable, outcome: "503: no endpoint. The share of a missing backend fails too"},
		{backend: "ns/empty:1", outcome: "The traffic is dropped: no endpoint. The share of a missing backend fails too"},
		{path: "/", backend: "ns/ready:1", outcome: "Forwarded"},
	} {
		answer := explain.Answer{Outcome: "Forwarded", Path: tc.path, Backends: []explain.Backend{{Percent: 50}, {Name: tc.backend, Percent: 50}}}
		answer.CheckBackends(problemOf)
		if answer.Status != tc.status || answer.Outcome != tc.outcome {
			t.Errorf("got %d %q, want %d %q", answer.Status, answer.Outcome, tc.status, tc.outcome)
		}
	}
}
