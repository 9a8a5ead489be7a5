package instance

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// sourceWithManyKeys does not fit in the limit of newLargeFixture. The key pair ns/c0 has the given key.
func sourceWithManyKeys(key string) proxyconfig.Source {
	port := model.PlainPort(443)
	port.Protocol = model.TLS
	port.Servers[0].TLS = &model.Termination{}
	for i := range 400 {
		pair := &model.KeyPair{Name: fmt.Sprint("ns/c", i), Chain: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i))), Key: "key"}
		port.Servers[0].TLS.KeyPairs = append(port.Servers[0].TLS.KeyPairs, pair)
	}
	port.Servers[0].TLS.KeyPairs[0].Key = model.Secret(key)
	return sourceWithPorts(port)
}

func setMemoryLimit(limit string) func(*v1alpha1.GatewayInstance) {
	return func(instance *v1alpha1.GatewayInstance) {
		instance.Spec.Pod.Resources.Limits.Memory = new(resource.MustParse(limit))
	}
}

func newLargeFixture(t *testing.T) *fixture {
	instance := newInstance()
	setMemoryLimit("1Gi")(instance)
	f := newFixture(t, instance)
	f.config.MaxSavedBytes = 12 << 10
	f.source = sourceWithManyKeys("first")
	f.expect("create services, " + strings.Repeat("create secrets, ", 33) + "create deployments, " + writeStatus)
	f.wantCondition("Saved", "True Saved 1")
	return f
}

// storedParts reads past the clientset, so that a reactor can call it.
func (f *fixture) storedParts() (config []byte, parts []xds.Part) {
	secrets := corev1.SchemeGroupVersion.WithResource("secrets")
	for _, secret := range must(f.kube.Tracker().List(secrets, corev1.SchemeGroupVersion.WithKind("Secret"), "ns")).(*corev1.SecretList).Items {
		if secret.Name == "gw-proxy" {
			config = resources.DataOf(&secret).Config
			continue
		}
		for name, data := range secret.Data {
			parts = append(parts, xds.Part{Name: name, Data: data})
		}
	}
	return config, parts
}

// savedKey returns the key of ns/c0 that a new pod would start with, or why it could not start.
func (f *fixture) savedKey() string {
	saved, err := xds.LoadWithParts(f.storedParts())
	if err != nil {
		return err.Error()
	}
	return string(envoy.KeyPairIn(saved.Resources(), "ns/c0").Key)
}

func (f *fixture) wantSaved(key string, parts int) {
	f.t.Helper()
	if _, stored := f.storedParts(); !strings.Contains(f.savedKey(), key) || len(stored) != parts {
		f.t.Errorf("the Secrets have %q in %d parts, want %q in %d", f.savedKey(), len(stored), key, parts)
	}
}

func (f *fixture) editPart(name string) {
	secret := must(f.kube.CoreV1().Secrets("ns").Get(f.t.Context(), name, metav1.GetOptions{}))
	for key := range secret.Data {
		secret.Data[key] = []byte("edited")
	}
	must(f.kube.CoreV1().Secrets("ns").Update(f.t.Context(), secret, metav1.UpdateOptions{}))
}

func TestSavedParts(t *testing.T) {
	run(t, "a new leader writes nothing, and knows the keys", func(t *testing.T) {
		f := newLargeFixture(t)
		f.wantSaved("first", 32)
		if pair := f.frozenController().store.ServedKeyPairs(f.id)(types.NamespacedName{Namespace: "ns", Name: "c0"}); pair == nil || pair.Key != "first" {
			t.Errorf("the last good key pair is %+v", pair)
		}
		f.expect("")
		pod := f.deployment().Spec.Template.Spec
		if sources := pod.Volumes[2].Projected.Sources; len(sources) != 32 || sources[31].Secret.Name != "gw-proxy-part-31" || len(pod.Containers[0].VolumeMounts) != 1 {
			t.Errorf("the pods are %+v", pod)
		}
	})

	run(t, "a pod can start between any two writes of a change", func(t *testing.T) {
		f := newLargeFixture(t)
		var before []string
		f.kube.PrependReactor("update", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) {
			before = append(before, f.savedKey())
			return false, nil, nil
		})
		f.source = sourceWithManyKeys("second")
		f.expect("update secrets, update secrets, update secrets, " + writeStatus)
		if !slices.Equal(before, []string{"first", "first", "second"}) {
			t.Errorf("before each write, a pod would start with %q", before)
		}
		f.wantSaved("second", 32)
	})

	run(t, "a deleted part is restored while the instance is paused", func(t *testing.T) {
		f := newLargeFixture(t)
		f.startLeader()
		f.setPaused(true)
		settle()
		f.deleteWith(f.kube.CoreV1().Secrets("ns").Delete, "gw-proxy-part-12")
		settle()
		f.wantSaved("first", 32)
	})

	for name, damage := range map[string]func(*fixture){
		"edited":  func(f *fixture) { f.editPart("gw-proxy-part-5") },
		"deleted": func(f *fixture) { f.deleteWith(f.kube.CoreV1().Secrets("ns").Delete, "gw-proxy-part-5") },
	} {
		run(t, "a standby keeps the keys when a part is "+name, func(t *testing.T) {
			f := newLargeFixture(t)
			o := f.startStandby()
			damage(f)
			settle()
			o.rememberSavedConfigs()
			if o.store.ServedKeyPairs(f.id)(types.NamespacedName{Namespace: "ns", Name: "c0"}) == nil {
				t.Error("the last good key pair is lost")
			}
		})
	}

	run(t, "Saved waits for the pods that mount no parts", func(t *testing.T) {
		f := newLargeFixture(t)
		f.config.XDSAddress = ""
		pod := readyPod("old")
		must(f.kube.CoreV1().Pods("ns").Create(t.Context(), pod, metav1.CreateOptions{}))
		f.startLeader()
		f.wantCondition("Saved", "False Pending 1")
		pod.Labels = f.deployment().Spec.Template.Labels
		must(f.kube.CoreV1().Pods("ns").Update(t.Context(), pod, metav1.UpdateOptions{}))
		advance(time.Minute)
		f.wantCondition("Saved", "True Saved 1")
		f.editDeployment(func(d *appsv1.Deployment) { d.Annotations = nil })
		advance(time.Minute)
		f.wantSaved("first", 32)
	})

	run(t, "a new leader replaces an edited part", func(t *testing.T) {
		f := newLargeFixture(t)
		f.editPart("gw-proxy-part-5")
		f.expect("update secrets")
		f.wantSaved("first", 32)
	})

	run(t, "the older configuration is not kept if a part cannot be written", func(t *testing.T) {
		f := newLargeFixture(t)
		refuse := true
		f.kube.PrependReactor("update", "secrets", func(action clienttesting.Action) (bool, runtime.Object, error) {
			isPart := action.(clienttesting.UpdateAction).GetObject().(*corev1.Secret).Name != "gw-proxy"
			return refuse && isPart, nil, errors.New("exceeded quota")
		})
		f.source = sourceWithManyKeys("second")
		if _, err := f.syncWith(f.frozenController()); err == nil {
			t.Error("the sync is not tried again")
		}
		f.wantCondition("Saved", "False Pending 1")
		f.wantSaved("is missing", 32)
		refuse = false
		f.expect("update secrets, " + writeStatus)
		f.wantCondition("Saved", "True Saved 1")
		f.wantSaved("second", 32)
	})

	run(t, "the parts are emptied once one Secret is enough", func(t *testing.T) {
		f := newLargeFixture(t)
		f.config.MaxSavedBytes = MaxSavedBytes
		f.source = sourceWithManyKeys("second")
		f.expect(strings.Repeat("update secrets, ", 33) + writeStatus)
		f.wantSaved("second", 0)
		f.expect("")
	})

	run(t, "smaller pods have no parts", func(t *testing.T) {
		f := newLargeFixture(t)
		f.startLeader()
		f.editInstance(setMemoryLimit("1023Mi"))
		settle()
		f.wantCondition("Saved", "False TooLarge 2")
		f.wantSaved("not a saved configuration", 0)
		if volumes := f.deployment().Spec.Template.Spec.Volumes; len(volumes) != 2 || !strings.Contains(f.condition("Saved").Message, "at least 1Gi") {
			t.Errorf("the pods have the volumes %+v, and the status says %q", volumes, f.condition("Saved").Message)
		}
	})

	run(t, "Saved is False while only the old pods mount the parts", func(t *testing.T) {
		f := newLargeFixture(t)
		f.config.XDSAddress = ""
		pod := readyPod("large")
		pod.Labels = f.deployment().Spec.Template.Labels
		must(f.kube.CoreV1().Pods("ns").Create(t.Context(), pod, metav1.CreateOptions{}))
		f.startLeader()
		f.wantCondition("Saved", "True Saved 1")
		f.editInstance(setMemoryLimit("1023Mi"))
		advance(time.Minute)
		f.wantCondition("Saved", "False Pending 2")
		f.wantSaved("first", 32)
	})

	run(t, "a repair that keeps an older agent mounts no parts", func(t *testing.T) {
		f := newLargeFixture(t)
		f.config.Images.Agent = "agent:2"
		f.startLeader()
		f.deleteDeployment()
		settle()
		f.wantCondition("Saved", "False TooLarge 1")
	})
}

func TestAnOldAgentCannotReadParts(t *testing.T) {
	var result syncResult
	result.config.State.Agents.OldPods = 1
	if why := whyPartsAreUnreadable(syncContext{}, result); why != "" {
		t.Errorf("without parts: %s", why)
	}
	result.config.Saved.Parts = []xds.Part{{}}
	if why := whyPartsAreUnreadable(syncContext{}, result); !strings.Contains(why, "v0.1.0") {
		t.Errorf("with parts, the reason is %q", why)
	}
}
