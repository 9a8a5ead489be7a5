package explain

import (
	"net/http"
	"slices"

	"gatehouse.dev/gatehouse/pkg/model"
)

// CheckBackends corrects the answer for backends that have no endpoint. problemOf returns the cause, or the empty string.
func (a *Answer) CheckBackends(problemOf func(model.ServicePort) string) {
	var problems []string
	for i, backend := range a.Backends {
		if name, ok := model.ParseBackendName(backend.Name); ok {
			a.Backends[i].Problem = problemOf(name.ServicePort)
		}
		if problem := a.Backends[i].Problem; problem != "" {
			problems = append(problems, problem)
		}
	}
	mayAnswer := func(backend Backend) bool { return backend.Name != "" && backend.Problem == "" }
	if len(problems) == 0 || slices.ContainsFunc(a.Backends, mayAnswer) {
		a.Warnings = append(a.Warnings, problems...)
		return
	}
	a.Outcome = "The traffic is dropped: " + problems[0]
	if a.Path != "" {
		a.Status = http.StatusServiceUnavailable
		a.Outcome = "503: " + problems[0]
	}
	if len(problems) < len(a.Backends) {
		a.Outcome += ". The share of a missing backend fails too"
	}
}
