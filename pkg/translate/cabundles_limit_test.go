package translate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

func TestTheJoinedCABundlesOfANamespaceAreLimited(t *testing.T) {
	// Each policy has a list of its own, with some copies of a bundle of 250 KB and one further certificate.
	groups := []struct {
		namespace                string
		policies, copies, served int
	}{
		{namespace: "large", policies: 100, copies: 7, served: 38},
		{namespace: "ordinary", policies: 100, copies: 1, served: 100},
	}
	certificate := string(certs.New("ca", certs.Options{}).Certificate)
	cluster := objects.Parse(openGateway)
	for _, group := range groups {
		addBundle := func(name, pem string) {
			cluster.Add(&corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Namespace: group.namespace, Name: name}, Data: map[string]string{translate.CABundleKey: pem},
			})
		}
		addBundle("roots", strings.Repeat(certificate, 250_000/len(certificate)))
		documents := []string{objects.Routes{Namespace: group.namespace, Name: "r", Count: group.policies, Hosts: 1, OwnService: true}.YAML()}
		for i := range group.policies {
			name := fmt.Sprintf("r%04d", i)
			addBundle(name, certificate)
			documents = append(documents, fmt.Sprintf(`{kind: BackendTLSPolicy, metadata: {namespace: %s, name: %s}, spec: {
				targetRefs: [{kind: Service, name: %[2]s}], validation: {hostname: a.test, caCertificateRefs: [%s {kind: ConfigMap, name: %[2]s}]}}}`,
				group.namespace, name, strings.Repeat("{kind: ConfigMap, name: roots},", group.copies)))
		}
		for _, object := range objects.Parse(strings.Join(documents, "\n---\n")).Objects {
			cluster.Add(object)
		}
	}

	input := cluster.Load()
	var result *translate.Result
	// The second translation must not get a new allowance beside what it reuses.
	for range 2 {
		if allocated := allocatedBy(func() { result = translate.Translate(input, result, time.Now()) }); allocated > 120*miB {
			t.Errorf("the translation allocated %.0f MiB", allocated/miB)
		}
		rules := rulesOf(result)
		for _, group := range groups {
			for i := range group.policies {
				ref := translate.NewRef(translate.KindBackendTLSPolicy, &metav1.ObjectMeta{Namespace: group.namespace, Name: fmt.Sprintf("r%04d", i)})
				want := i < group.served
				if forwards := rules["HTTPRoute/"+ref.Namespace+"/"+ref.Name+"/0"].Forwards(); forwards != want {
					t.Fatalf("the route of %s forwards requests: %t", ref, forwards)
				}
				conditions := result.Verdicts[ref].Parents[0].Conditions
				explained := strings.Contains(meta.FindStatusCondition(conditions, "ResolvedRefs").Message, "64 MiB")
				if meta.IsStatusConditionTrue(conditions, "Accepted") != want || explained == want {
					t.Fatalf("%s has the conditions %+v", ref, conditions)
				}
			}
		}
	}
}
