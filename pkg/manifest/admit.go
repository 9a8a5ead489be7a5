package manifest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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

// Stands for a cluster IP, which only a cluster gives. It is from a range for documentation.
const placeholderIP = "192.0.2.1"

var (
	coreKinds = []string{"Service", "Secret", "ConfigMap", "Namespace"}
	// The versions in which the operator reads each group. All versions of a kind have the same fields.
	groupVersions = map[string]string{"": "v1", gatewayv1.GroupName: "v1", v1alpha1.SchemeGroupVersion.Group: v1alpha1.SchemeGroupVersion.Version}
	scheme        = runtime.NewScheme()
)

func init() {
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, gatewayv1.Install, v1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
}

// admit returns neither for a kind that is of no concern.
func admit(ctx context.Context, u *unstructured.Unstructured, namespace string) (object metav1.Object, problems []string) {
	kind := u.GroupVersionKind()
	d := crdVersions()[metav1.TypeMeta{APIVersion: u.GetAPIVersion(), Kind: kind.Kind}]
	namespaced := d != nil && d.Namespaced || d == nil && kind.Kind != "Namespace"
	if !namespaced {
		u.SetNamespace("")
	} else if name, _, _ := unstructured.NestedFieldNoCopy(u.Object, "metadata", "namespace"); name == nil || name == "" {
		u.SetNamespace(namespace)
	}
	if _, encrypted := u.Object["sops"]; encrypted && kind.Kind == "Secret" {
		return nil, nil // as good as absent
	}
	if d == nil && (u.GetAPIVersion() != "v1" || !slices.Contains(coreKinds, kind.Kind)) {
		return nil, checkUnknownKind(kind)
	}
	if u.GetName() == "" && u.GetGenerateName() != "" {
		u.SetName(u.GetGenerateName() + "xxxxx")
	}
	delete(u.Object, "status")
	if d != nil {
		if problems = d.admit(ctx, u); len(problems) > 0 {
			return nil, problems
		}
	}

	typed, err := scheme.New(schema.GroupVersionKind{Group: kind.Group, Version: groupVersions[kind.Group], Kind: kind.Kind})
	if err != nil {
		return nil, []string{"Gatehouse does not serve this kind"}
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
	for _, err := range validation.ValidateObjectMetaAccessor(object, namespaced, validation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		problems = append(problems, err.Error())
	}
	setDefaults(object)
	return object, problems
}

// checkUnknownKind passes other projects' kinds, and catches a slip in one of ours, which must not have it go unchecked.
func checkUnknownKind(kind schema.GroupVersionKind) []string {
	var kinds, versions []string
	for known := range crdVersions() {
		if kinds = append(kinds, known.Kind); known.Kind == kind.Kind {
			versions = append(versions, known.APIVersion)
		}
	}
	slices.Sort(kinds)
	slices.Sort(versions)
	groups := slices.DeleteFunc(slices.Sorted(maps.Keys(groupVersions)), func(group string) bool { return group == "" })
	likelyTypo := slices.Contains([]string{"", "networking.k8s.io"}, kind.Group) || strings.HasPrefix(kind.Group, "gatehouse") || didYouMean(kind.Group, groups) != ""
	switch {
	case kind.Version == "":
		return []string{"it has no apiVersion"}
	case len(versions) > 0 && likelyTypo:
		return []string{fmt.Sprintf("apiVersion %q has no such kind: use %s", kind.GroupVersion(), strings.Join(versions, " or "))}
	case slices.Contains(groups, kind.Group):
		return []string{fmt.Sprintf("unknown kind %q%s", kind.Kind, didYouMean(kind.Kind, kinds))}
	}
	return nil
}

// setDefaults has those of Kubernetes' own kinds that translation reads.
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
