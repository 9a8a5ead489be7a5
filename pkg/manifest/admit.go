package manifest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/json"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// placeholderIP replaces the cluster IP that the API server would allocate. It is from a range reserved for documentation.
const placeholderIP = "192.0.2.1"

var (
	// builtInKinds has the apiVersion of each of Kubernetes' own kinds that Gatehouse reads.
	builtInKinds = map[string]string{
		"Service": "v1", "Secret": "v1", "ConfigMap": "v1", "Namespace": "v1", "Ingress": "networking.k8s.io/v1", "IngressClass": "networking.k8s.io/v1",
	}
	// groupVersions maps each API group to the version that the operator reads. All versions of a kind have the same fields.
	groupVersions = map[string]string{
		corev1.GroupName:                  "v1",
		gatewayv1.GroupName:               "v1",
		v1alpha1.SchemeGroupVersion.Group: v1alpha1.SchemeGroupVersion.Version,
	}
	scheme = runtime.NewScheme()
)

func init() {
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, networkingv1.AddToScheme, gatewayv1.Install, v1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
}

// admit validates and defaults an object as the API server would, and converts it to its Go type.
// It returns no object and no problems for a kind that Gatehouse does not read.
func admit(ctx context.Context, u *unstructured.Unstructured, namespace string) (object metav1.Object, problems []string) {
	kind := u.GroupVersionKind()
	d := crdVersions()[metav1.TypeMeta{APIVersion: u.GetAPIVersion(), Kind: kind.Kind}]
	namespaced := d != nil && d.Namespaced || d == nil && kind.Kind != "Namespace" && kind.Kind != "IngressClass"
	if !namespaced {
		u.SetNamespace("")
	} else if name, _, _ := unstructured.NestedFieldNoCopy(u.Object, "metadata", "namespace"); name == nil || name == "" {
		u.SetNamespace(namespace)
	}
	if _, encrypted := u.Object["sops"]; encrypted && kind.Kind == "Secret" {
		return nil, nil // A Secret that SOPS encrypted cannot be checked, so it counts as missing.
	}
	if d == nil && (kind.Version == "" || u.GetAPIVersion() != builtInKinds[kind.Kind]) {
		return nil, checkUnknownKind(kind)
	}
	if u.GetName() == "" && u.GetGenerateName() != "" {
		u.SetName(u.GetGenerateName() + "xxxxx")
	}
	delete(u.Object, "status")
	if d != nil {
		problems = d.admit(ctx, u)
		if len(problems) > 0 {
			return nil, problems
		}
	}

	typed, err := scheme.New(schema.GroupVersionKind{Group: kind.Group, Version: cmp.Or(groupVersions[kind.Group], kind.Version), Kind: kind.Kind})
	if err != nil {
		return nil, []string{"Gatehouse does not support this kind"}
	}
	text, err := u.MarshalJSON()
	var unknown []error
	if err == nil {
		unknown, err = json.UnmarshalStrict(text, typed)
	}
	if err != nil {
		return nil, []string{err.Error()}
	}
	object = typed.(metav1.Object)
	for _, err := range unknown {
		problems = append(problems, err.Error())
	}
	validateName := validation.NameIsDNSSubdomain
	if kind.Kind == "Service" || kind.Kind == "Namespace" {
		validateName = validation.NameIsDNSLabel
	}
	for _, err := range validation.ValidateObjectMetaAccessor(object, namespaced, validateName, field.NewPath("metadata")) {
		problems = append(problems, err.Error())
	}
	if ingress, ok := object.(*networkingv1.Ingress); ok {
		problems = append(problems, validateIngress(ingress)...)
	}
	setDefaults(object)
	return object, problems
}

// checkUnknownKind accepts other projects' kinds. It reports a likely typo in a kind or apiVersion of Gatehouse or Gateway API,
// because the object would otherwise be skipped without any check.
func checkUnknownKind(kind schema.GroupVersionKind) []string {
	var kinds, versions []string
	for known := range crdVersions() {
		kinds = append(kinds, known.Kind)
		if known.Kind == kind.Kind {
			versions = append(versions, known.APIVersion)
		}
	}
	slices.Sort(kinds)
	slices.Sort(versions)
	groups := slices.DeleteFunc(slices.Sorted(maps.Keys(groupVersions)), func(group string) bool { return group == "" })
	likelyTypo := slices.Contains([]string{"", "networking.k8s.io"}, kind.Group) || strings.HasPrefix(kind.Group, "gatehouse") ||
		didYouMean(kind.Group, groups) != "" || slices.ContainsFunc(groups, func(group string) bool { return resemblesGroup(kind.Group, group) })
	switch {
	case kind.Version == "":
		return []string{"the object has no apiVersion"}
	case builtInKinds[kind.Kind] != "" && resemblesBuiltInGroup(kind.Group):
		return []string{fmt.Sprintf("apiVersion %q has no such kind: use %s", kind.GroupVersion(), builtInKinds[kind.Kind])}
	case len(versions) > 0 && likelyTypo:
		return []string{fmt.Sprintf("apiVersion %q has no such kind: use %s", kind.GroupVersion(), strings.Join(versions, " or "))}
	case slices.Contains(groups, kind.Group):
		return []string{fmt.Sprintf("unknown kind %q%s", kind.Kind, didYouMean(kind.Kind, kinds))}
	}
	return nil
}

// resemblesBuiltInGroup is false for another project's group. That has a dot, because the API server requires one of a CRD.
func resemblesBuiltInGroup(group string) bool {
	return !strings.Contains(group, ".") || didYouMean(group, []string{networkingv1.GroupName}) != "" || resemblesGroup(group, networkingv1.GroupName)
}

// setDefaults applies those defaults of Kubernetes' built-in kinds that translation depends on.
func setDefaults(object metav1.Object) {
	switch o := object.(type) {
	case *corev1.Secret:
		o.Type = cmp.Or(o.Type, corev1.SecretTypeOpaque)
		if o.Data == nil {
			o.Data = map[string][]byte{}
		}
		for key, value := range o.StringData {
			o.Data[key] = []byte(value)
		}
	case *corev1.Service:
		o.Spec.ClusterIP = cmp.Or(o.Spec.ClusterIP, placeholderIP)
		for i, port := range o.Spec.Ports {
			o.Spec.Ports[i].TargetPort = cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
		}
	}
}
