package instance

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clienttesting "k8s.io/client-go/testing"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

func TestARestoredServiceKeepsItsNodePort(t *testing.T) {
	for freedAfter, want := range map[time.Duration]int32{0: 31000, time.Second: 31000, time.Hour: 0} {
		run(t, fmt.Sprint("freed after ", freedAfter), func(t *testing.T) {
			instance := newInstance()
			instance.Spec.Service.Type = corev1.ServiceTypeNodePort
			f := newFixture(t, instance)
			must(f.syncWith(f.frozenController()))
			f.editService(func(service *corev1.Service) { service.Spec.Ports[0].NodePort = 31000 })
			must(f.syncWith(f.frozenController()))
			f.deleteService()
			c := f.frozenController()
			freedAt := time.Now().Add(freedAfter)
			f.kube.PrependReactor("create", "services", func(action clienttesting.Action) (bool, runtime.Object, error) {
				port := action.(clienttesting.CreateAction).GetObject().(*corev1.Service).Spec.Ports[0].NodePort
				return port != 0 && time.Now().Before(freedAt), nil, apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, "gw", nil)
			})
			must(f.syncWith(c))
			if got := f.service().Spec.Ports[0].NodePort; got != want {
				t.Errorf("the node port is %d", got)
			}
		})
	}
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
