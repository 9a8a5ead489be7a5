package gatewayplan

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// WithDefaults returns a copy of the instance with the defaults of its Gateway's class. The parameters may be nil.
// A field takes the default if it is unset, or still has the previous default. serviceType is that of a generated instance.
func WithDefaults(instance *v1alpha1.GatewayInstance, parameters *v1alpha1.GatewayClassParameters, serviceType corev1.ServiceType) *v1alpha1.GatewayInstance {
	instance = instance.DeepCopy()
	var last, next v1alpha1.InstanceDefaults
	if json.Unmarshal([]byte(instance.Annotations[v1alpha1.AnnotationClassDefaults]), &last) != nil {
		last = v1alpha1.InstanceDefaults{} // without a record, every value counts as a user's
	}
	if parameters != nil {
		next = *parameters.Spec.Instance.DeepCopy()
	}
	if isZero(last) && isZero(next) {
		return instance
	}
	record(instance, next)

	spec := &instance.Spec
	// The schema gives every instance replicas, so only those of a generated one are known not to be a user's.
	if OwningGateway(instance) != nil {
		for _, defaults := range []*v1alpha1.InstanceDefaults{&last, &next} {
			defaults.Replicas = cmp.Or(defaults.Replicas, new(int32(1)))
			defaults.Service.Type = cmp.Or(defaults.Service.Type, serviceType)
		}
		follow(&spec.Replicas, last.Replicas, next.Replicas)
	}
	followService(&spec.Service, last.Service, next.Service)
	followPod(&spec.Pod, last.Pod, next.Pod)
	return instance
}

// WithRecordedDefaults returns a copy of the instance in which unset fields have the defaults that its class last gave it.
func WithRecordedDefaults(instance *v1alpha1.GatewayInstance) *v1alpha1.GatewayInstance {
	var parameters v1alpha1.GatewayClassParameters
	if json.Unmarshal([]byte(instance.Annotations[v1alpha1.AnnotationClassDefaults]), &parameters.Spec.Instance) != nil {
		return instance.DeepCopy()
	}
	return WithDefaults(instance, &parameters, "")
}

func record(instance *v1alpha1.GatewayInstance, defaults v1alpha1.InstanceDefaults) {
	delete(instance.Annotations, v1alpha1.AnnotationClassDefaults)
	if !isZero(defaults) {
		encoded, err := json.Marshal(defaults)
		utilruntime.Must(err) // it was decoded from JSON
		metav1.SetMetaDataAnnotation(&instance.ObjectMeta, v1alpha1.AnnotationClassDefaults, string(encoded))
	}
}

func followService(service *v1alpha1.ServiceSpec, last, next v1alpha1.ServiceSpec) {
	followMetadata(&service.Metadata, last.Metadata, next.Metadata)
	follow(&service.IPFamilyPolicy, last.IPFamilyPolicy, next.IPFamilyPolicy)
	follow(&service.IPFamilies, last.IPFamilies, next.IPFamilies)
	follow(&service.Type, last.Type, next.Type)
	// A user may have chosen a type for which the schema refuses some of the defaults.
	if service.Type != corev1.ServiceTypeLoadBalancer {
		next.LoadBalancerClass = ""
		next.LoadBalancerSourceRanges = nil
	}
	if service.Type == "" || service.Type == corev1.ServiceTypeClusterIP {
		next.ExternalTrafficPolicy = ""
	}
	follow(&service.LoadBalancerClass, last.LoadBalancerClass, next.LoadBalancerClass)
	follow(&service.LoadBalancerSourceRanges, last.LoadBalancerSourceRanges, next.LoadBalancerSourceRanges)
	follow(&service.ExternalTrafficPolicy, last.ExternalTrafficPolicy, next.ExternalTrafficPolicy)
}

func followPod(pod *v1alpha1.PodSpec, last, next v1alpha1.PodSpec) {
	followMetadata(&pod.Metadata, last.Metadata, next.Metadata)
	follow(&pod.EnvoyImage, last.EnvoyImage, next.EnvoyImage)
	// Requests and limits go together, because a default limit could be below a user's request.
	follow(&pod.Resources, last.Resources, next.Resources)
	follow(&pod.DrainSeconds, last.DrainSeconds, next.DrainSeconds)
	follow(&pod.ShutdownDelaySeconds, last.ShutdownDelaySeconds, next.ShutdownDelaySeconds)
	followEntries(&pod.NodeSelector, last.NodeSelector, next.NodeSelector)
	follow(&pod.Tolerations, last.Tolerations, next.Tolerations)
	follow(&pod.Affinity, last.Affinity, next.Affinity)
	follow(&pod.TopologySpreadConstraints, last.TopologySpreadConstraints, next.TopologySpreadConstraints)
	follow(&pod.PriorityClassName, last.PriorityClassName, next.PriorityClassName)
	follow(&pod.ImagePullSecrets, last.ImagePullSecrets, next.ImagePullSecrets)
}

func followMetadata(metadata *v1alpha1.Metadata, last, next v1alpha1.Metadata) {
	followEntries(&metadata.Labels, last.Labels, next.Labels)
	followEntries(&metadata.Annotations, last.Annotations, next.Annotations)
}

func follow[T any](field *T, last, next T) {
	if isZero(*field) || equality.Semantic.DeepEqual(*field, last) {
		*field = next
	}
}

func followEntries[V comparable](entries *map[string]V, last, next map[string]V) {
	maps.DeleteFunc(*entries, func(key string, value V) bool {
		previous, wasDefault := last[key]
		return wasDefault && value == previous
	})
	if len(next) > 0 {
		maps.Copy(next, *entries)
		*entries = next
	}
}

func isZero[T any](value T) bool { return reflect.ValueOf(&value).Elem().IsZero() }
