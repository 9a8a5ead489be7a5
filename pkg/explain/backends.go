package explain

import (
	"net/http"
	"slices"

	"gatehouse.dev/gatehouse/pkg/model"
)

// CheckBackends corrects the answer for backends that have no endpoint. problemOf returns the cause, or the empty string.
func (a *Answer) CheckBackends(problemOf func(model.ServicePort) string) {
	for i, backend := range a.Backends {
		if name, ok := model.ParseBackendName(backend.Name); ok {
			a.Backends[i].Problem = problemOf(name.ServicePort)
		}
	}
	mayAnswer := func(backend Backend) bool { return backend.Problem == "" }
	switch {
	case len(a.Backends) == 0 || slices.ContainsFunc(a.Backends, mayAnswer):
		for _, backend := range a.Backends {
			if backend.Problem != "" {
				a.Warnings = append(a.Warnings, backend.Problem)
			}
		}
	case a.Path != "":
		a.Status = http.StatusServiceUnavailable
		a.Outcome = "503: " + a.Backends[0].Problem
	default:
		a.Outcome = "The traffic is dropped: " + a.Backends[0].Problem
	}
}
