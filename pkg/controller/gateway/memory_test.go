package gateway

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/objects"
)

// largeRoute needs about 18 MiB in a proxy, and 3 MiB in the operator.
func largeRoute(gateway string) string {
	return objects.Routes{
		Name: gateway, Count: 1, Hosts: 16, Rules: 16, Matches: 8, Parent: "{name: " + gateway + "}", Backend: "{name: web, port: 80}",
	}.YAML()
}

func TestMemoryLimitOfTheProxies(t *testing.T) {
	run(t, func(f *fixture) {
		setLimit := func(limit string) {
			f.editInstance(generated, func(instance *v1alpha1.GatewayInstance) {
				instance.Spec.Pod.Resources.Limits.Memory = new(resource.MustParse(limit))
			})
		}
		f.start()
		f.change(edgeGateway, largeRoute("edge"), routeTo("edge", "web"))
		f.want("HTTPRoute/edge0000 Accepted True")

		setLimit("32Mi")
		f.want("HTTPRoute/edge0000 Accepted False MemoryLimitExceeded: limit of 32 MiB", "HTTPRoute/web Accepted True", "Gateway/edge Programmed True")
		f.start()
		f.wantWrites()

		f.editInstance(generated, func(instance *v1alpha1.GatewayInstance) { instance.Status.Replicas = 1 })
		setLimit("64Mi")
		f.want("HTTPRoute/edge0000 Accepted False MemoryLimitExceeded")
		f.editInstance(generated, func(instance *v1alpha1.GatewayInstance) {
			instance.Status.UpdatedReplicas = 1
			meta.SetStatusCondition(&instance.Status.Conditions,
				metav1.Condition{Type: v1alpha1.ConditionAvailable, Status: metav1.ConditionTrue, ObservedGeneration: instance.Generation})
		})
		f.want("HTTPRoute/edge0000 Accepted True")
	})
}

func TestGatewaysShareTheMemoryOfTheOperator(t *testing.T) {
	run(t, func(f *fixture) {
		for _, invalid := range []string{"-1", "much", "1e30"} {
			if f.config.SetMemoryLimit(invalid) == nil {
				t.Errorf("the limit %q is accepted", invalid)
			}
		}
		if err := f.config.SetMemoryLimit("8Mi"); err != nil {
			t.Fatal(err)
		}
		f.start()
		f.change(edgeGateway, largeRoute("edge"), routeTo("edge", "web"))
		f.want("HTTPRoute/edge0000 Accepted True")

		f.change(gatewayWith("second", "listeners: ["+httpListener+"]"), largeRoute("second"))
		const refused = " Accepted False MemoryLimitExceeded: raise the operator's memory limit"
		f.want("HTTPRoute/edge0000"+refused, "HTTPRoute/second0000"+refused, "HTTPRoute/web Accepted True")

		f.remove("gateways", "ns/second")
		f.want("HTTPRoute/edge0000 Accepted True")
	})
}

// startRaisingMemoryLimit leaves the route edge0000 refused, because the instance's one pod does not have the higher limit yet.
func (f *fixture) startRaisingMemoryLimit() {
	f.apply(edgeGateway, largeRoute("edge"))
	f.start()
	for _, limit := range []string{"32Mi", "64Mi"} {
		f.editInstance(generated, func(instance *v1alpha1.GatewayInstance) {
			instance.Status.Replicas = 1
			instance.Spec.Pod.Resources.Limits.Memory = new(resource.MustParse(limit))
		})
		f.want("HTTPRoute/edge0000 Accepted False MemoryLimitExceeded")
	}
}

func TestAHigherMemoryLimitDoesNotCountWhileTheDeploymentLacksIt(t *testing.T) {
	run(t, func(f *fixture) {
		// A Deployment that could not be written is still available, with its old pods.
		report := func(reconciled metav1.ConditionStatus) {
			f.editInstance(generated, func(instance *v1alpha1.GatewayInstance) {
				instance.Status.UpdatedReplicas = 1
				instance.Status.Conditions = []metav1.Condition{
					{Type: v1alpha1.ConditionAvailable, Status: metav1.ConditionTrue, ObservedGeneration: instance.Generation},
					{Type: v1alpha1.ConditionReconciled, Status: reconciled, ObservedGeneration: instance.Generation},
				}
			})
		}
		f.startRaisingMemoryLimit()
		report(metav1.ConditionFalse)
		f.want("HTTPRoute/edge0000 Accepted False MemoryLimitExceeded")
		report(metav1.ConditionTrue)
		f.want("HTTPRoute/edge0000 Accepted True")
	})
}

func TestAHigherMemoryLimitStillAwaitsItsRolloutAfterAHold(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(classWithParameters, parametersWith(""))
		f.startRaisingMemoryLimit()
		f.remove("gatewayclassparameters", "defaults")
		f.wantUnknownSource(generated, "GatewayClassParameters defaults does not exist")
		f.change(parametersWith(""))
		f.want("Gateway/edge Programmed True", "HTTPRoute/edge0000 Accepted False MemoryLimitExceeded")
	})
}
