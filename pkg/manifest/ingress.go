package manifest

import (
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// validateIngress checks what translation relies on. The API server's own validation is not available as a library.
func validateIngress(ingress *networkingv1.Ingress) (problems []string) {
	var errs field.ErrorList
	spec := field.NewPath("spec")
	if backend := ingress.Spec.DefaultBackend; backend != nil {
		errs = validateBackend(backend, spec.Child("defaultBackend"))
	} else if len(ingress.Spec.Rules) == 0 {
		errs = append(errs, field.Required(spec, "it needs rules or a defaultBackend"))
	}
	for i, rule := range ingress.Spec.Rules {
		at := spec.Child("rules").Index(i)
		if rule.Host != "" && len(validation.IsDNS1123Subdomain(strings.TrimPrefix(rule.Host, "*."))) > 0 {
			errs = append(errs, field.Invalid(at.Child("host"), rule.Host, "it must be a DNS name in lower case, which may start with *."))
		}
		for j, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			errs = append(errs, validatePath(path, at.Child("http", "paths").Index(j))...)
		}
	}
	for _, err := range errs {
		problems = append(problems, err.Error())
	}
	return problems
}

func validatePath(path networkingv1.HTTPIngressPath, at *field.Path) field.ErrorList {
	errs := validateBackend(&path.Backend, at.Child("backend"))
	switch pathType := ptr.Deref(path.PathType, ""); pathType {
	case networkingv1.PathTypeExact, networkingv1.PathTypePrefix, networkingv1.PathTypeImplementationSpecific:
		if !strings.HasPrefix(path.Path, "/") && (path.Path != "" || pathType != networkingv1.PathTypeImplementationSpecific) {
			errs = append(errs, field.Invalid(at.Child("path"), path.Path, "it must start with a slash"))
		}
	default:
		errs = append(errs, field.NotSupported(at.Child("pathType"), pathType, []string{"Exact", "Prefix", "ImplementationSpecific"}))
	}
	return errs
}

func validateBackend(backend *networkingv1.IngressBackend, at *field.Path) field.ErrorList {
	service := backend.Service
	switch {
	case (service == nil) == (backend.Resource == nil):
		return field.ErrorList{field.Required(at, "it needs either a service or a resource")}
	case service != nil && (service.Name == "" || (service.Port.Name == "") == (service.Port.Number == 0)):
		return field.ErrorList{field.Required(at.Child("service"), "it needs a name, and either the name or the number of a port")}
	}
	return nil
}
