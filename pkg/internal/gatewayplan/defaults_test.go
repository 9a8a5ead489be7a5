package gatewayplan_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/randfill"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/test/objects"
)

const ownedByGateway = "ownerReferences: [{kind: Gateway, name: edge, controller: true}]"

func parseInstance(metadata, spec string) *v1alpha1.GatewayInstance {
	return objects.Parse("{kind: GatewayInstance, metadata: {" + metadata + "}, spec: {" + spec + "}}").Objects[0].(*v1alpha1.GatewayInstance)
}

func TestWithDefaults(t *testing.T) {
	const untouched = "replicas: 1, service: {type: LoadBalancer}"
	for name, c := range map[string]struct {
		metadata, spec string
		// defaults are applied in turn.
		defaults []string
		want     string
	}{
		"a generated instance follows the class": {
			metadata: ownedByGateway, spec: untouched,
			defaults: []string{"replicas: 2, pod: {labels: {a: b, c: d}}", "replicas: 3, service: {type: NodePort}, pod: {labels: {a: e}}"},
			want:     "replicas: 3, service: {type: NodePort}, pod: {labels: {a: e}}",
		},
		"removed defaults are undone": {
			metadata: ownedByGateway, spec: untouched, defaults: []string{"replicas: 2, service: {type: NodePort}, pod: {drainSeconds: 5}", ""}, want: untouched,
		},
		"a user's values stay": {
			metadata: ownedByGateway, spec: "replicas: 0, pod: {labels: {a: mine}, resources: {requests: {memory: 2Gi}}, shutdownDelaySeconds: 0}",
			defaults: []string{"replicas: 2, pod: {labels: {a: b, c: d}, resources: {limits: {memory: 1Gi}}, shutdownDelaySeconds: 9}"},
			want:     "replicas: 0, service: {type: LoadBalancer}, pod: {labels: {a: mine, c: d}, resources: {requests: {memory: 2Gi}}, shutdownDelaySeconds: 0}",
		},
		"a user's own instance keeps its replicas": {
			spec: "replicas: 1", defaults: []string{"replicas: 2, pod: {drainSeconds: 5}"}, want: "replicas: 1, pod: {drainSeconds: 5}",
		},
		"defaults that do not suit a user's type are left out": {
			spec:     "service: {type: ClusterIP}",
			defaults: []string{"service: {type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerClass: a, loadBalancerSourceRanges: [10.0.0.0/8]}"},
			want:     "service: {type: ClusterIP}",
		},
	} {
		instance := parseInstance(c.metadata, c.spec)
		for _, defaults := range c.defaults {
			parameters := objects.Parse("{kind: GatewayClassParameters, spec: {instance: {" + defaults + "}}}").Objects[0].(*v1alpha1.GatewayClassParameters)
			instance = gatewayplan.WithDefaults(instance, parameters, corev1.ServiceTypeLoadBalancer)
			if again := gatewayplan.WithDefaults(instance, parameters, corev1.ServiceTypeLoadBalancer); !equality.Semantic.DeepEqual(again, instance) {
				t.Errorf("%s: applying the defaults again changes the instance:\n%s", name, diff.Diff(instance, again))
			}
		}
		if want := parseInstance("", c.want).Spec; !equality.Semantic.DeepEqual(instance.Spec, want) {
			t.Errorf("%s:\n%s", name, diff.Diff(want, instance.Spec))
		}
	}
}

func TestEveryFieldOfTheServiceAndThePodTakesADefault(t *testing.T) {
	parameters := &v1alpha1.GatewayClassParameters{}
	defaults := &parameters.Spec.Instance
	randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(func(text *string, _ randfill.Continue) { *text = "text" }).Fill(defaults)
	defaults.Service.Type = corev1.ServiceTypeLoadBalancer
	defaults.Service.NodePorts = nil
	got := gatewayplan.WithDefaults(&v1alpha1.GatewayInstance{}, parameters, "").Spec
	if want := (v1alpha1.GatewayInstanceSpec{Service: defaults.Service, Pod: defaults.Pod}); !equality.Semantic.DeepEqual(got, want) {
		t.Error(diff.Diff(want, got))
	}
}
