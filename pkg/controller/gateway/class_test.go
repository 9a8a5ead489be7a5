package gateway

import (
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

const classWithParameters = `{kind: GatewayClass, metadata: {name: gatehouse},
	spec: {controllerName: gatehouse.dev/controller, parametersRef: {group: gatehouse.dev, kind: GatewayClassParameters, name: defaults}}}`

func parametersWith(spec string) string {
	return `{kind: GatewayClassParameters, metadata: {name: defaults}, spec: {` + spec + `}}`
}

func TestAGatewayWithoutItsParametersIsHeld(t *testing.T) {
	for name, lose := range map[string]func(*fixture){
		"deleted parameters": func(f *fixture) { f.api.Delete("gatewayclassparameters", "defaults") },
		"a deleted class":    func(f *fixture) { f.api.Delete("gatewayclasses", "gatehouse") },
		"invalid parameters": func(f *fixture) { f.api.Apply(parametersWith("policy: {basicAuth: {secretRef: {name: users}}}")) },
	} {
		runCase(t, name, func(f *fixture) {
			f.config.Class = ""
			f.api.Apply(classWithParameters, parametersWith("policy: {addressRules: {allow: [10.0.0.0/8]}}"), edgeGateway, routeTo("edge", "web"))
			f.start()
			f.wantSource(generated, "edge web")
			lose(f)
			f.settle()
			f.wantUnknownSource(generated, "GatewayClass gatehouse")
			f.want("Gateway/edge Programmed False Pending: held back")
		})
	}
}

func TestAChangeOfDefaultsRestartsOneInstanceAtATime(t *testing.T) {
	run(t, func(f *fixture) {
		f.config.ClassRolloutInterval = time.Minute
		names := []string{"a", "b", "c"}
		f.api.Apply(classWithParameters, parametersWith("instance: {replicas: 2}"))
		for _, name := range names {
			f.api.Apply(gatewayWith(name, "listeners: ["+httpListener+"]"))
		}
		f.start()
		count := func(has func(v1alpha1.GatewayInstanceSpec) bool) (n int) {
			for _, name := range names {
				if has(f.instance(name + "-gatehouse").Spec) {
					n++
				}
			}
			return n
		}
		for _, name := range names {
			fakeapi.Edit(f.api, "ns/"+name+"-gatehouse", func(i *v1alpha1.GatewayInstance) { i.Status.Replicas = 2 })
		}

		f.change(parametersWith("instance: {replicas: 3}"))
		if n := count(func(spec v1alpha1.GatewayInstanceSpec) bool { return *spec.Replicas == 3 }); n != 3 {
			t.Errorf("%d instances are scaled", n)
		}
		f.change(parametersWith("instance: {replicas: 3, pod: {drainSeconds: 5}}"))
		for want := 1; want <= len(names); want++ {
			if n := count(func(spec v1alpha1.GatewayInstanceSpec) bool { return spec.Pod.DrainSeconds == 5 }); n != want {
				t.Errorf("%d instances have the new pods, want %d", n, want)
			}
			advance(time.Minute)
		}
		f.wantStable()
	})
}

func TestAnOrphanedInstanceKeepsItsConfiguration(t *testing.T) {
	run(t, func(f *fixture) {
		f.api.Apply(edgeGateway, routeTo("edge", "web"))
		f.start()
		f.editInstance(generated, func(i *v1alpha1.GatewayInstance) {
			i.Status.Generated = true
			i.OwnerReferences = nil
		})
		f.remove("gateways", "ns/edge")
		f.wantUnknownSource(generated, "--cascade=orphan")
		f.wantNeverEmptied(generated, "edge web")
	})
}

func TestAReplacedInstanceGetsItsDefaultsBack(t *testing.T) {
	run(t, func(f *fixture) {
		f.api.Apply(classWithParameters, parametersWith("instance: {pod: {drainSeconds: 5}}"), edgeGateway)
		f.start()
		// kubectl replace drops the annotation together with the values.
		f.editInstance(generated, func(i *v1alpha1.GatewayInstance) {
			i.Annotations = nil
			i.Spec.Pod = v1alpha1.PodSpec{}
		})
		if got := f.instance(generated).Spec.Pod.DrainSeconds; got != 5 {
			t.Errorf("drainSeconds is %d, want the default 5", got)
		}
		f.wantStable()
	})
}
