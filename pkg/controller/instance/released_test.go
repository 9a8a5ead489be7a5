package instance

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	kubescheme "k8s.io/client-go/kubernetes/scheme"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

const releasesDir = "../../../test/released/"

// decodeStrictly fails on a field that this build does not know.
func decodeStrictly(t *testing.T, text []byte) runtime.Object {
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

// readRecorded reads a list of an instance, its Secret and other objects.
func readRecorded(t *testing.T, path string) (instance *v1alpha1.GatewayInstance, secret *corev1.Secret, others []runtime.Object) {
	t.Helper()
	for _, item := range decodeStrictly(t, must(os.ReadFile(path))).(*corev1.List).Items {
		switch object := decodeStrictly(t, item.Raw).(type) {
		case *v1alpha1.GatewayInstance:
			instance = object
		case *corev1.Secret:
			secret = object
		default:
			others = append(others, object)
		}
	}
	return instance, secret, others
}

func forEachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	releases := must(filepath.Glob(releasesDir + "v*"))
	if len(releases) == 0 {
		t.Fatal("found no release")
	}
	for _, dir := range releases {
		run(t, filepath.Base(dir), func(t *testing.T) { test(t, dir) })
	}
}

func TestAnUpgradeKeepsAReleasedInstance(t *testing.T) {
	forEachRelease(t, func(t *testing.T, dir string) {
		instance, secret, children := readRecorded(t, dir+"/hello.yaml")
		data := resources.DataOf(secret)
		if saved, err := xds.Load(data.Config); err != nil || saved.Version() != instance.Status.ConfigVersion {
			t.Errorf("the saved configuration has version %q (%v), want %q", saved.Version(), err, instance.Status.ConfigVersion)
		}

		ca := decodeStrictly(t, must(os.ReadFile(dir+"/authority.yaml"))).(*corev1.Secret)
		authority := must(pki.ParseAuthority(ca.Data["ca.crt"], ca.Data["ca.key"], 90*24*time.Hour))
		stored := pki.Credentials{Certificate: data.Certificate, Key: data.Key, Bundle: data.Bundle}
		kept, _, err := authority.Refresh(stored, proxyconfig.IdentityOf(instance), instance.CreationTimestamp.Add(time.Hour))
		if err != nil || !bytes.Equal(kept.Certificate, stored.Certificate) {
			t.Errorf("the proxies' certificate is not accepted as valid: %v", err)
		}

		// The Secret may follow this build and the test's CA. Any other write could restart a proxy.
		f := newFixture(t, instance, append(children, secret)...)
		writes, err := f.syncWith(f.frozenController())
		if rest := strings.TrimPrefix(writes, "update secrets, "); rest != writeStatus || err != nil {
			t.Errorf("an upgrade wrote %q (%v)", writes, err)
		}
	})
}

func TestAReleasedGatewayKeepsItsKeyPair(t *testing.T) {
	forEachRelease(t, func(t *testing.T, dir string) {
		instance, secret, _ := readRecorded(t, dir+"/edge.yaml")
		f := newFixture(t, instance, secret)
		store := f.frozenController().store
		pair := store.ServedKeyPairs(f.id)(types.NamespacedName{Namespace: "default", Name: "shop-cert"})
		if pair == nil || !strings.Contains(pair.Chain, "BEGIN CERTIFICATE") || !strings.Contains(string(pair.Key), "PRIVATE KEY") {
			t.Errorf("the store has the key pair %v", pair)
		}

		stored := configInput(syncContext{instance: instance, secret: secret, source: unknownSource}, nil)
		result := store.Sync(stored)
		if !result.Saved.StoredIsValid || result.Saved.Hash != instance.Status.SavedHash {
			t.Errorf("the Secret has the hash %q, and status.savedHash is %q", result.Saved.Hash, instance.Status.SavedHash)
		}
		if !result.Delivery.Served || result.Delivery.Version != instance.Status.ConfigVersion {
			t.Errorf("the delivery is %+v, want version %s", result.Delivery, instance.Status.ConfigVersion)
		}
	})
}

func TestGrantsInAReleasedConfigurationCanBeWithdrawn(t *testing.T) {
	secret := decodeStrictly(t, must(os.ReadFile(releasesDir+"v0.1.0/grants.yaml"))).(*corev1.Secret)
	saved := must(xds.Load(resources.DataOf(secret).Config)).Resources()
	backend := model.Grant{FromKind: "HTTPRoute", FromNamespace: "ns", ToKind: "Service", ToNamespace: "backends", ToName: "remote"}
	serverKey := model.Grant{FromKind: "Gateway", FromNamespace: "ns", ToKind: "Secret", ToNamespace: "certs", ToName: "server"}
	clientKey := model.Grant{FromKind: "Gateway", FromNamespace: "ns", ToKind: "Secret", ToNamespace: "identities", ToName: "client"}

	read := map[model.Grant]bool{}
	changed, err := envoy.Withdraw(saved, func(grant model.Grant) bool {
		read[grant] = true
		return true
	})
	if want := (map[model.Grant]bool{backend: true, serverKey: true, clientKey: true}); !maps.Equal(read, want) || changed != nil || err != nil {
		t.Fatalf("read the grants %v (%v), want %v and no change", read, err, want)
	}

	type summary struct {
		paths, keys   string
		tlsChains     int
		secureCluster bool
	}
	summarize := func(r envoy.Resources) summary {
		s := summary{
			paths:         fakeproxy.Paths(t, r),
			keys:          strings.Join(slices.Sorted(maps.Keys(r[fakeproxy.Secrets])), " "),
			secureCluster: r[fakeproxy.Clusters]["ns/secure:443"] != nil,
		}
		for _, resource := range r[fakeproxy.Listeners] {
			for _, chain := range must(resource.UnmarshalNew()).(*listenerv3.Listener).GetFilterChains() {
				if chain.GetTransportSocket() != nil {
					s.tlsChains++
				}
			}
		}
		return s
	}
	const bothKeys = "certs/server identities/client"
	if got, want := summarize(saved), (summary{paths: "/local /remote /secure", keys: bothKeys, tlsChains: 1, secureCluster: true}); got != want {
		t.Fatalf("the configuration has %+v, want %+v", got, want)
	}
	for withdrawn, want := range map[model.Grant]summary{
		backend:   {paths: "/local /remote=500 /secure", keys: bothKeys, tlsChains: 1, secureCluster: true},
		serverKey: {paths: "/local /remote /secure", keys: "identities/client", secureCluster: true},
		clientKey: {paths: "/local /remote /secure=500", keys: "certs/server", tlsChains: 1},
	} {
		if got := summarize(must(envoy.Withdraw(saved, func(grant model.Grant) bool { return grant != withdrawn }))); got != want {
			t.Errorf("without %v, the configuration has %+v, want %+v", withdrawn, got, want)
		}
	}
}
