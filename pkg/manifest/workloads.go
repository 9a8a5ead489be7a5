package manifest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"gatehouse.dev/gatehouse/pkg/translate"
)

// A Workload is a Pod, or an object that has a pod template.
type Workload struct {
	Ref          translate.Ref
	Labels       map[string]string
	PortNames    []string
	ScaledToZero bool
}

var kindsWithPodTemplate = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Rollout"}

// addBackendObject keeps what tells whether a Service will have endpoints. These objects are not Gatehouse's to validate.
func (s *Set) addBackendObject(u *unstructured.Unstructured) {
	convert := runtime.DefaultUnstructuredConverter.FromUnstructured
	var workload struct {
		Spec struct {
			Replicas *int32                 `json:"replicas"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	var slice discoveryv1.EndpointSlice
	switch kind := u.GetKind(); {
	case kind == string(translate.KindEndpointSlice) && convert(u.Object, &slice) == nil:
		s.EndpointSlices = append(s.EndpointSlices, &slice)
	case kind == "Pod" && convert(u.Object, &workload.Spec.Template) == nil,
		slices.Contains(kindsWithPodTemplate, kind) && convert(u.Object, &workload) == nil:
		template := workload.Spec.Template
		s.Workloads = append(s.Workloads, Workload{
			Ref:          translate.NewRef(translate.Kind(kind), u),
			Labels:       template.Labels,
			PortNames:    portNamesOf(&template.Spec),
			ScaledToZero: workload.Spec.Replicas != nil && *workload.Spec.Replicas == 0,
		})
	}
}

func portNamesOf(pod *corev1.PodSpec) (names []string) {
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		for _, port := range container.Ports {
			names = append(names, port.Name)
		}
	}
	return names
}
