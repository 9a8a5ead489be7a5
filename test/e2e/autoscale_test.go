//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The autoscaler is the real one. The cluster has no metrics-server, so the test serves the pods' CPU usage.
func TestAutoscaler(t *testing.T) {
	defaultOperator.deploy(t)
	ns := newNamespace(t)
	gwi := ns.startInstance(1, "busy")
	serveMetrics(t, ns)

	ns.apply(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gw}
spec:
  scaleTargetRef: {apiVersion: gatehouse.dev/v1alpha1, kind: GatewayInstance, name: gw}
  maxReplicas: 3
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]`)
	gwi.awaitField("gwi/gw", "{.spec.replicas} {.status.readyReplicas}", "3 3")
	gwi.awaitReady()
}

// serveMetrics answers the resource metrics API: each pod that the autoscaler's selector finds uses far more than it requests.
func serveMetrics(t *testing.T, ns *namespace) {
	const api = "/apis/metrics.k8s.io/v1beta1"
	mux := http.NewServeMux()
	reply := func(w http.ResponseWriter, body string) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(body))
	}
	mux.HandleFunc(api, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, `{"kind":"APIResourceList","apiVersion":"v1","groupVersion":"metrics.k8s.io/v1beta1",
			"resources":[{"name":"pods","namespaced":true,"kind":"PodMetrics","verbs":["list"]}]}`)
	})
	mux.HandleFunc(api+"/namespaces/{namespace}/pods", func(w http.ResponseWriter, r *http.Request) {
		pods, err := kube.CoreV1().Pods(r.PathValue("namespace")).List(ctx, metav1.ListOptions{LabelSelector: r.FormValue("labelSelector")})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		var items []string
		for _, pod := range pods.Items {
			items = append(items, fmt.Sprintf(`{"metadata":{"name":%q},"timestamp":%q,"window":"0s",
				"containers":[{"name":"envoy","usage":{"cpu":"200m"}},{"name":"agent","usage":{"cpu":"1m"}}]}`, pod.Name, time.Now().Format(time.RFC3339)))
		}
		reply(w, `{"kind":"PodMetricsList","apiVersion":"metrics.k8s.io/v1beta1","items":[`+strings.Join(items, ",")+`]}`)
	})

	node := operatorPods(t)[0].Status.HostIP
	server := httptest.NewUnstartedServer(mux)
	server.Listener.Close()
	server.Listener = must(new(net.ListenConfig).Listen(ctx, "tcp", node+":0"))(t)
	server.StartTLS()
	t.Cleanup(server.Close)
	ns.apply(fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: metrics}
spec: {ports: [{name: https, port: 443}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: metrics, labels: {kubernetes.io/service-name: metrics}}
addressType: IPv4
ports: [{name: https, port: %d}]
endpoints: [{addresses: [%s], conditions: {ready: true}}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec: {group: metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: %s, name: metrics}}
`, server.Listener.Addr().(*net.TCPAddr).Port, node, ns.name))
	t.Cleanup(func() { kubectl(t, "delete", "apiservice/v1beta1.metrics.k8s.io") })
	kubectl(t, "wait", "--for=condition=Available", "--timeout=90s", "apiservice/v1beta1.metrics.k8s.io")
}
