package webhook

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/internal/conditions"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// findings are about one object. Errors are what fails `kubectl gatehouse check`.
type findings struct {
	subject          translate.Ref
	errors, warnings []string
}

func (f *findings) add(isError bool, message string) {
	list := &f.warnings
	if isError {
		list = &f.errors
	}
	// kubectl prints the warnings of all objects together, and each text only once.
	if message = f.subject.String() + ": " + message; !slices.Contains(*list, message) {
		*list = append(*list, message)
	}
}

func (f *findings) addConditions(all []metav1.Condition) {
	for _, condition := range all {
		if conditions.IsError(condition) || conditions.IsWarning(condition) {
			f.add(conditions.IsError(condition), condition.Reason+": "+condition.Message)
		}
	}
}

func (w *Webhook) checkEndpoints(backends []model.ServicePort, found *findings) {
	for _, port := range backends {
		if problem := w.config.Listers.EndpointProblem(port); problem != nil {
			found.add(false, problem.String())
		}
	}
}
