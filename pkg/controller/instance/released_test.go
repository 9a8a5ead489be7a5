package instance

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	kubescheme "k8s.io/client-go/kubernetes/scheme"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// decodeWhole fails on a field that this build does not know.
func decodeWhole(t *testing.T, text []byte) runtime.Object {
	t.Helper()
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(kubescheme.AddToScheme, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	object, _, err := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer().Decode(text, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestWhatReleasesStoredOpensWhole(t *testing.T) {
	releases := must(filepath.Glob("../../../test/released/v*"))
	if len(releases) == 0 {
		t.Fatal("found no release")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			var instance *v1alpha1.GatewayInstance
			var children []runtime.Object
			var data resources.SecretData
			for _, item := range decodeWhole(t, must(os.ReadFile(release+"/hello.yaml"))).(*corev1.List).Items {
				switch object := decodeWhole(t, item.Raw).(type) {
				case *v1alpha1.GatewayInstance:
					instance = object
				case *corev1.Secret:
					children, data = append(children, object), resources.DataOf(object)
				default:
					children = append(children, object)
				}
			}

			if saved, err := xds.Load(data.Config); err != nil || saved.Version() != instance.Status.ConfigVersion {
				t.Errorf("the saved configuration has version %q (%v), want %q", saved.Version(), err, instance.Status.ConfigVersion)
			}

			edge := decodeWhole(t, must(os.ReadFile(release+"/edge.yaml"))).(*corev1.List).Items
			decodeWhole(t, edge[2].Raw)
			routed := must(xds.Load(resources.DataOf(decodeWhole(t, edge[1].Raw).(*corev1.Secret)).Config))
			if _, err := envoy.Withdraw(routed.Resources(), nil); err != nil || envoy.KeyPairIn(routed.Resources(), "default/shop-cert") == nil {
				t.Errorf("a Gateway's saved configuration does not give up its key pair: %v", err)
			}

			ca := decodeWhole(t, must(os.ReadFile(release+"/authority.yaml"))).(*corev1.Secret)
			authority := must(pki.ParseAuthority(ca.Data["ca.crt"], ca.Data["ca.key"], 90*24*time.Hour))
			stored := pki.Credentials{Certificate: data.Certificate, Key: data.Key, Bundle: data.Bundle}
			kept, _, err := authority.Refresh(stored, proxyconfig.IdentityOf(instance), instance.CreationTimestamp.Add(time.Hour))
			if err != nil || !bytes.Equal(kept.Certificate, stored.Certificate) {
				t.Errorf("the proxies' certificate is not taken for valid: %v", err)
			}

			// The Secret may follow this build, and the test's CA. Any other write could restart a proxy.
			w := newWorld(t, instance, children...)
			writes, err := w.syncWith(w.start())
			if rest := strings.TrimPrefix(writes, "update secrets, "); rest != writeStatus || err != nil {
				t.Errorf("an upgrade wrote %q (%v)", writes, err)
			}
		})
	}
}
