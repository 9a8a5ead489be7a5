package ingress_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"weak"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
)

func passwordSecret(user string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "changing"},
		Data:       map[string][]byte{"auth": []byte(user + ":{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=")},
	}
}

func TestThePreviousResultDoesNotChangeTheOutcome(t *testing.T) {
	base := withFixtures("add-headers: ns/changing")
	for i, annotations := range []string{"auth-type: basic, auth-secret: changing", "custom-headers: ns/changing", "auth-tls-secret: ns/changing-tls"} {
		added := ingresses.Add(base, fmt.Sprint("app", i), fmt.Sprintf("h%d.test", i), annotations, "/ web")
		added.Spec.TLS = []networkingv1.IngressTLS{{SecretName: "changing-tls"}}
	}
	versions := make([][]metav1.Object, 3)
	for i := range 3 {
		pair := certs.New("pair", certs.Options{}, fmt.Sprintf("h%d.test", i)).Secret("ns", "changing-tls")
		pair.Data["ca.crt"] = pair.Data["tls.crt"]
		headers := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "changing"}, Data: map[string]string{"x-a": fmt.Sprint(i)}}
		for kind, object := range []metav1.Object{pair, headers, passwordSecret(fmt.Sprint("user", i))} {
			versions[kind] = append(versions[kind], object)
		}
	}
	same := func(a, b *ingress.Result) bool {
		return reflect.DeepEqual(a.Ports, b.Ports) && reflect.DeepEqual(a.Reports, b.Reports) && a.Memory == b.Memory
	}
	random := rand.New(rand.NewPCG(1, 2))
	var parsed *ingress.Parsed
	var previous, previousCopy *ingress.Result
	for step := range 100 {
		c := &objects.Cluster{Objects: slices.Clone(base.Objects)}
		for _, ofObject := range versions {
			c.Objects = append(c.Objects, ofObject[random.IntN(len(ofObject))])
		}
		parsed = ingress.Parse(ingresses.Input(c, permissive), parsed)
		got := ingress.Translate(parsed, ingresses.Environment(c), previous)
		want := ingresses.Translate(c, permissive)
		if !same(got, want) || previous != nil && !same(previous, previousCopy) {
			t.Fatalf("step %d differs, or has changed the previous result", step)
		}
		previous = got
		previousCopy = want
	}
}

func TestAResultDoesNotKeepAReplacedSecretAlive(t *testing.T) {
	translateWith := func(secret *corev1.Secret, previous *ingress.Result) *ingress.Result {
		c := withFixtures("")
		c.Add(secret)
		ingresses.Add(c, "app", "a.test", "auth-type: basic, auth-secret: changing", "/ web")
		return ingress.Translate(ingress.Parse(ingresses.Input(c, permissive), nil), ingresses.Environment(c), previous)
	}
	secret := passwordSecret("revoked")
	replaced := weak.Make(secret)
	result := translateWith(passwordSecret("ann"), translateWith(secret, nil))
	runtime.GC()
	if replaced.Value() != nil {
		t.Error("the replaced Secret is still alive")
	}
	runtime.KeepAlive(result)
}
