package translate_test

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

// countingObjects counts the calls to an Inventory, by method and arguments.
type countingObjects struct {
	*translate.Inventory
	calls map[string]int
}

func (c countingObjects) count(call ...any) { c.calls[fmt.Sprintln(call...)]++ }

func (c countingObjects) ListenerSets(gateway translate.Ref) []*gatewayv1.ListenerSet {
	c.count("ListenerSets", gateway)
	return c.Inventory.ListenerSets(gateway)
}

func (c countingObjects) Routes(parent translate.Ref) []metav1.Object {
	c.count("Routes", parent)
	return c.Inventory.Routes(parent)
}

func (c countingObjects) BackendTLSPolicies(service translate.Ref) []*gatewayv1.BackendTLSPolicy {
	c.count("BackendTLSPolicies", service)
	return c.Inventory.BackendTLSPolicies(service)
}

func (c countingObjects) TrafficPolicies(target translate.Ref) []*v1alpha1.TrafficPolicy {
	c.count("TrafficPolicies", target)
	return c.Inventory.TrafficPolicies(target)
}

func (c countingObjects) ReferenceGrants(namespace string) []*gatewayv1.ReferenceGrant {
	c.count("ReferenceGrants", namespace)
	return c.Inventory.ReferenceGrants(namespace)
}

func (c countingObjects) NamespaceLabels(namespace string) labels.Set {
	c.count("NamespaceLabels", namespace)
	return c.Inventory.NamespaceLabels(namespace)
}

func (c countingObjects) Service(name types.NamespacedName) *corev1.Service {
	c.count("Service", name)
	return c.Inventory.Service(name)
}

func (c countingObjects) HasEndpoints(service types.NamespacedName, port int32) bool {
	c.count("HasEndpoints", service, port)
	return c.Inventory.HasEndpoints(service, port)
}

func (c countingObjects) Secret(name types.NamespacedName) *corev1.Secret {
	c.count("Secret", name)
	return c.Inventory.Secret(name)
}

func (c countingObjects) ConfigMap(name types.NamespacedName) *corev1.ConfigMap {
	c.count("ConfigMap", name)
	return c.Inventory.ConfigMap(name)
}

func TestEachObjectIsReadOnce(t *testing.T) {
	methods := map[string]bool{}
	forEachGoldenInput(t, func(t *testing.T, _ string, cluster *objects.Cluster) {
		counter := countingObjects{Inventory: translate.NewInventory(cluster.Objects), calls: map[string]int{}}
		translate.Translate(translate.Load(cluster.Gateway(), nil, counter), nil, time.Now())
		for call, count := range counter.calls {
			methods[strings.Fields(call)[0]] = true
			if count > 1 {
				t.Errorf("%d calls of %s", count, call)
			}
		}
	})
	for method := range reflect.TypeFor[translate.Listers]().Methods() {
		if !methods[method.Name] {
			t.Errorf("no input makes Read call %s", method.Name)
		}
	}
}

// vanishingServices is a cache from which a Service is deleted right after it has been read.
type vanishingServices struct {
	*translate.Inventory
	deleted map[types.NamespacedName]bool
}

func (v vanishingServices) Service(name types.NamespacedName) *corev1.Service {
	if v.deleted[name] {
		return nil
	}
	v.deleted[name] = true
	return v.Inventory.Service(name)
}

func TestServiceDeletedDuringSync(t *testing.T) {
	cluster := newCluster(httpGateway, httpRoute("web", "{name: a, port: 443}"), `kind: BackendTLSPolicy
metadata: {name: tls}
spec: {targetRefs: [{kind: Service, name: a, sectionName: secure}], validation: {hostname: a.test, wellKnownCACertificates: System}}`)
	listers := vanishingServices{Inventory: translate.NewInventory(cluster.Objects), deleted: map[types.NamespacedName]bool{}}
	got := describe(translate.Translate(translate.Load(cluster.Gateway(), nil, listers), nil, time.Now()))
	if !strings.Contains(got, "-> ns/a:443 TLS to a.test") || strings.Contains(got, "!") {
		t.Errorf("the result does not match the Service as it was first read:\n%s", got)
	}
}

func TestDataRefsListOnlyWhatIsUsedAndPermitted(t *testing.T) {
	cluster := readCluster("testdata/references.yaml")
	var got []string
	for _, ref := range cluster.Load().DataRefs {
		got = append(got, ref.String())
	}
	// The objects named "private" lack a grant, and those named "unused" are referred to by settings that do not apply.
	want := []string{
		"ConfigMap ns/backend-ca", "ConfigMap ns/login-ca",
		"Secret ns/cert", "Secret ns/keys", "Secret ns/of-set", "Secret ns/users", "Secret other/cert",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// If Translate looked up an object that DataRefs lacks, then supplying that object would change the result.
func TestDataRefsCoverEveryLookup(t *testing.T) {
	pair := certs.New("extra", certs.Options{})
	now := time.Now()
	forEachGoldenInput(t, func(t *testing.T, path string, cluster *objects.Cluster) {
		want := translate.Translate(cluster.Load(), nil, now)

		// Every word of the input is supplied as the name of a Secret and of a ConfigMap, unless DataRefs has it.
		input := cluster.Load()
		for _, word := range nameLike.FindAllString(string(must(os.ReadFile(path))), -1) {
			for _, namespace := range []string{"ns", "other"} {
				name := types.NamespacedName{Namespace: namespace, Name: word}
				if !slices.Contains(input.DataRefs, translate.Ref{Kind: translate.KindSecret, NamespacedName: name}) {
					input.Secrets[name] = pair.Secret(namespace, word)
				}
				if !slices.Contains(input.DataRefs, translate.Ref{Kind: translate.KindConfigMap, NamespacedName: name}) {
					input.ConfigMaps[name] = &corev1.ConfigMap{Data: map[string]string{"ca.crt": string(pair.Certificate)}}
				}
			}
		}
		checkSameResult(t, translate.Translate(input, nil, now), want)
	})
}

var nameLike = regexp.MustCompile(`[a-z][-a-z0-9]*`)

// noEndpoints is a cluster in which no Service has a ready endpoint.
type noEndpoints struct{ *translate.Inventory }

func (noEndpoints) HasEndpoints(types.NamespacedName, int32) bool { return false }

func TestPolicyServiceWithoutEndpoints(t *testing.T) {
	cluster := newCluster(httpGateway, gatewayPolicy("auth", "externalAuth: {backendRef: {name: b, port: 80}}"))
	now := time.Now()
	result := translate.Translate(translate.Load(cluster.Gateway(), nil, noEndpoints{translate.NewInventory(cluster.Objects)}), nil, now)
	if got := describe(result); !strings.Contains(got, "TrafficPolicy ns/auth ResolvedRefs=False NoReadyEndpoint") {
		t.Errorf("the policy does not report the Service:\n%s", got)
	}
	if !reflect.DeepEqual(result.Ports, cluster.Translate(now).Ports) {
		t.Error("the endpoints changed the model")
	}
}
