//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/wait"
)

// unschedulablePod is a pod spec that no node matches.
var unschedulablePod = v1alpha1.PodSpec{NodeSelector: map[string]v1alpha1.LabelValue{"no-such": "node"}}

// mutateOperatorWrites runs an admission webhook that applies a JSON patch, by kind, to the operator's writes in the namespace.
func (ns *namespace) mutateOperatorWrites(patches map[string]string) {
	ns.t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Warnings: []string{"webhook called"}}
		if strings.HasSuffix(review.Request.UserInfo.Username, ":gatehouse") {
			review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
			review.Response.Patch = []byte(patches[review.Request.Kind.Kind])
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	configuration := fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: mutate.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: %[2]q, caBundle: %[3]s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules: [{apiGroups: ["", apps], apiVersions: [v1], resources: [services, deployments], operations: [CREATE, UPDATE]}]
`, ns.name, server.URL, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	ns.apply(configuration)
	ns.t.Cleanup(func() {
		_, _ = ns.tryKubectl(configuration, "delete", "-f", "-")
		server.Close()
	})
	wait.For(ns.t, func() error {
		out, _ := ns.tryKubectl("", "create", "service", "clusterip", "probe", "--tcp=1", "--dry-run=server")
		return wait.That(strings.Contains(out, "webhook called"), "the webhook is not in force: %s", out)
	})
}

// commandLine returns Envoy's arguments as the kubelet filled them in.
func commandLine(t testing.TB, pod corev1.Pod) string {
	t.Helper()
	return strings.ReplaceAll(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", processOf(t, pod, "envoy"))))(t)), "\x00", " ")
}
