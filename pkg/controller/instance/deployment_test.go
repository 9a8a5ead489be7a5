package instance

import (
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func (f *fixture) envoyImage() string { return f.deployment().Spec.Template.Spec.Containers[0].Image }

func TestWhichImagesARewriteTakes(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fixture)
		want   string
	}{
		"a repair": {func(f *fixture) {
			f.editDeployment(func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "theirs" })
		}, "envoy:1"},
		"scaling": {func(f *fixture) { f.setReplicas(0) }, "envoy:1"},
		"a change of spec.pod": {func(f *fixture) {
			f.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Pod.DrainSeconds = 5 })
		}, "envoy:2"},
		"a rollout restart": {func(f *fixture) {
			f.editDeployment(func(d *appsv1.Deployment) { d.Spec.Template.Annotations[annotationRestartedAt] = "now" })
		}, "envoy:2"},
		"an update interval": {func(f *fixture) {
			f.config.UpdateInterval = time.Hour
			f.expect(writeStatus)
		}, "envoy:2"},
	} {
		run(t, name, func(t *testing.T) {
			f := newSyncedFixture(t)
			f.config.Images.Envoy = "envoy:2"
			c.change(f)
			f.expect("update deployments, " + writeStatus)
			proxy := f.instance().Status.Proxy
			if got := f.envoyImage(); got != c.want || proxy.UpdateWaiting != (got == "envoy:1") {
				t.Errorf("the image is %s, and the status has %+v", got, proxy)
			}
			f.expect("")
		})
	}
}

func TestAnImageUpdateWaitsForItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.config.Images.Envoy = "envoy:2"
		f.config.UpdateInterval = time.Minute
		operator := f.startStandby()
		operator.imageUpdates.Allow() // another instance has just had its turn
		operator.lead()
		for _, want := range []string{"envoy:1", "envoy:2"} {
			if got := f.envoyImage(); got != want {
				t.Errorf("the image is %s, want %s", got, want)
			}
			advance(time.Minute)
		}
	})
}

func TestAnImageThatIsNotAllowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newSyncedFixture(t)
		f.editInstance(func(i *v1alpha1.GatewayInstance) {
			i.Spec.Pod.EnvoyImage = "own:1"
			i.Spec.Replicas = new(int32(0))
		})
		f.expect("update deployments, " + writeStatus)
		f.wantCondition("Stalled", "True ImageNotAllowed 2")
		if f.envoyImage() != "envoy:1" || *f.deployment().Spec.Replicas != 0 {
			t.Errorf("the Deployment has %+v", f.deployment().Spec)
		}

		f.deleteDeployment()
		f.expect(writeStatus)
		f.wantCondition("Available", "False Pending 2")

		f.config.AllowedRepositories = []string{"own"}
		f.expect("create deployments, " + writeStatus)
		if f.envoyImage() != "own:1" || f.condition("Stalled").Type != "" {
			t.Errorf("the image is %s, and Stalled is %+v", f.envoyImage(), f.condition("Stalled"))
		}
	})
}

// replaceDeployment acts like `kubectl replace --force`: the new Deployment has another UID, and the generation of the old one.
func (f *fixture) replaceDeployment(image string) {
	deployment := f.deployment()
	deployment.UID = "replacement"
	deployment.Spec.Template.Spec.Containers[0].Image = image
	f.deleteDeployment()
	if err := f.kube.Tracker().Add(deployment); err != nil {
		f.t.Fatal(err)
	}
}

func TestAReplacedDeploymentIsRepaired(t *testing.T) {
	for image, writes := range map[string]string{"theirs": "update deployments, " + writeStatus, "envoy:1": writeStatus} {
		run(t, image, func(t *testing.T) {
			f := newSyncedFixture(t)
			f.replaceDeployment(image)
			f.expect(writes)
			if f.envoyImage() != "envoy:1" || f.instance().Status.Proxy.DeploymentUID != "replacement" {
				t.Errorf("the image is %s, and the status has %+v", f.envoyImage(), f.instance().Status.Proxy)
			}
			f.expect("")
		})
	}
}

func TestADeploymentReplacedDuringAPauseIsReportedAndThenRepaired(t *testing.T) {
	for name, edit := range map[string]func(*v1alpha1.GatewayInstance){
		"a current status":             func(*v1alpha1.GatewayInstance) {},
		"a status from before the UID": func(i *v1alpha1.GatewayInstance) { i.Status.Proxy.DeploymentUID = "" },
	} {
		run(t, name, func(t *testing.T) {
			f := newSyncedFixture(t)
			f.editInstance(edit)
			f.setPaused(true)
			f.expect(writeStatus)
			f.wantCondition("Reconciled", "True Applied 1")

			f.replaceDeployment("theirs")
			f.expect(writeStatus)
			f.wantCondition("Reconciled", "False Paused 1")
			f.wantCondition("Ready", "False Paused 1")

			f.setPaused(false)
			f.expect("update deployments, " + writeStatus)
			f.wantCondition("Reconciled", "True Applied 4")
			if got := f.envoyImage(); got != "envoy:1" {
				t.Errorf("the image is %s", got)
			}
		})
	}
}
