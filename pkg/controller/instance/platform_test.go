package instance

import (
	"os"
	"path/filepath"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

func TestARestoredServiceKeepsItsNodePort(t *testing.T) {
	run(t, "", func(t *testing.T) {
		instance := newInstance()
		instance.Spec.Service.Type = corev1.ServiceTypeNodePort
		f := newFixture(t, instance)
		must(f.syncWith(f.frozenController()))
		f.editService(func(service *corev1.Service) { service.Spec.Ports[0].NodePort = 31000 })
		must(f.syncWith(f.frozenController()))
		f.deleteService()
		must(f.syncWith(f.frozenController()))
		if got := f.service().Spec.Ports[0].NodePort; got != 31000 {
			t.Errorf("the node port is %d", got)
		}
	})
}

func TestAnAdoptedDeploymentKeepsItsSelector(t *testing.T) {
	run(t, "", func(t *testing.T) {
		f := newSyncedFixture(t)
		f.editDeployment(func(deployment *appsv1.Deployment) {
			deployment.Spec.Selector.MatchLabels[resources.LabelUID] = "earlier"
		})
		must(f.syncWith(f.frozenController()))
		for name, uid := range map[string]string{
			"status":  string(f.instance().Status.AdoptedUID),
			"Service": f.service().Spec.Selector[resources.LabelUID],
		} {
			if uid != "earlier" {
				t.Errorf("the %s has the UID %q", name, uid)
			}
		}
	})
}

func TestThePlatformsFlagsReachNewPodTemplates(t *testing.T) {
	run(t, "", func(t *testing.T) {
		const credentials = `{"auths": {"registry.test": {"auth": "YTpi"}}}`
		instance := newInstance()
		instance.Spec.Pod.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "own"}}
		f := newFixture(t, instance)
		f.config.OmitUserID = true
		f.config.PullSecretFile = filepath.Join(t.TempDir(), "config.json")
		must(0, os.WriteFile(f.config.PullSecretFile, []byte(credentials), 0o600))
		must(f.syncWith(f.frozenController()))

		pod := f.deployment().Spec.Template.Spec
		copied := must(f.kube.CoreV1().Secrets("ns").Get(t.Context(), pod.ImagePullSecrets[1].Name, metav1.GetOptions{}))
		if string(copied.Data[corev1.DockerConfigJsonKey]) != credentials || pod.ImagePullSecrets[0].Name != "own" || pod.Containers[1].SecurityContext.RunAsUser != nil {
			t.Errorf("the Secret is %v, and the pod %v", copied, pod)
		}
		f.expect("")

		must(0, os.WriteFile(f.config.PullSecretFile, []byte("ann:secret"), 0o600))
		_, _ = f.syncWith(f.frozenController())
		f.wantCondition(v1alpha1.ConditionReconciled, "False WriteFailed 1")
	})
}
