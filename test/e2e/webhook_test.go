//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/test/wait"
)

const routeToNothing = `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: r},
	spec: {parentRefs: [{name: edge}], hostnames: [r.test], rules: [{backendRefs: [{name: none, port: 80}]}]}}`

type warningList []string

func (w *warningList) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

// dryRunRoute returns the warnings about routeToNothing.
func (ns *namespace) dryRunRoute() (string, error) {
	var warnings warningList
	client := kube.Discovery().RESTClient()
	err := client.Post().AbsPath("/apis/gateway.networking.k8s.io/v1/namespaces", ns.name, "httproutes").Param("dryRun", metav1.DryRunAll).
		SetHeader("Content-Type", "application/json").Body(must(yaml.YAMLToJSON([]byte(routeToNothing)))(ns.t)).
		WarningHandlerWithContext(&warnings).Do(ctx).Error()
	return strings.Join(warnings, "\n"), err
}

func (ns *namespace) checkWarned() error {
	warnings, err := ns.dryRunRoute()
	return wait.That(err == nil && strings.Contains(warnings, "BackendNotFound"), "the warnings are %q (%v)", warnings, err)
}

func TestWebhook(t *testing.T) {
	withGatewayAPI(t, operator{image: plainImage})
	ns := newNamespace(t)
	ns.applyEdgeGateway(httpListener).await("Accepted", "True", "")
	wait.For(t, ns.checkWarned)

	t.Run("kubectl shows the warnings", func(t *testing.T) {
		ns.applyIngressClass("")
		for manifest, want := range map[string]string{
			routeToNothing: "Warning: HTTPRoute " + ns.name + "/r: BackendNotFound",
			`{apiVersion: gatehouse.dev/v1alpha1, kind: TrafficPolicy, metadata: {name: p},
				spec: {targetRefs: [{kind: Gateway, name: edge}], basicAuth: {secretRef: {name: none}}}}`: "Secret " + ns.name + "/none does not exist",
			`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i, annotations: {nginx.ingress.kubernetes.io/enable-modsecurity: "true"}},
				spec: {ingressClassName: ` + ns.name + `, defaultBackend: {service: {name: none, port: {number: 80}}}}}`: "enable-modsecurity",
		} {
			wait.For(t, func() error {
				out, err := ns.tryKubectl(manifest, "create", "--dry-run=server", "--warnings-as-errors", "-f", "-")
				return wait.That(err != nil && strings.Contains(out+err.Error(), want), "kubectl says %s (%v)", out, err)
			})
		}
	})

	t.Run("a rollout fails no call", func(t *testing.T) {
		rolling, stop := context.WithCancel(ctx)
		var calls sync.WaitGroup
		calls.Go(func() {
			for rolling.Err() == nil {
				if err := ns.checkWarned(); err != nil {
					t.Error(err)
				}
			}
		})
		kubectl(t, "rollout", "restart", "-n", operatorNamespace, "deployment/gatehouse")
		kubectl(t, "rollout", "status", "-n", operatorNamespace, "deployment/gatehouse")
		leaderAndStandby(t)
		stop()
		calls.Wait()
	})

	t.Run("a dead operator blocks no write", func(t *testing.T) {
		stopOperator(t)
		if warnings, err := ns.dryRunRoute(); err != nil || warnings != "" {
			t.Errorf("got %q and %v", warnings, err)
		}
	})

	t.Run("errors can refuse, with a new CA", func(t *testing.T) {
		kubectl(t, "delete", "-n", operatorNamespace, "secret/gatehouse-ca")
		operator{image: plainImage, args: []string{"--webhook=refuse"}}.deploy(t)
		wait.For(t, func() error {
			_, err := ns.dryRunRoute()
			return wait.That(strings.Contains(fmt.Sprint(err), "denied the request: HTTPRoute"), "got %v", err)
		})
	})
}

// BenchmarkAdmission times the creation of a route in a dry run, on a Gateway with 1,000 routes.
func BenchmarkAdmission(b *testing.B) {
	withGatewayAPI(b, operator{image: plainImage})
	ns := newNamespace(b)
	gateway := ns.applyEdgeGateway(httpListener)
	var routes strings.Builder
	for i := range 1000 {
		host := map[bool]string{true: "r.test", false: fmt.Sprintf("r%d.test", i)}[i < 100]
		fmt.Fprintf(&routes, "---\n{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: r%d}, "+
			"spec: {parentRefs: [{name: edge}], hostnames: [%s], rules: [{matches: [{path: {value: /%[1]d}}]}]}}\n", i, host)
	}
	must(ns.tryKubectl(routes.String(), "create", "-f", "-"))(b)
	gateway.instance.awaitField("gateway/edge", "{.status.listeners[0].attachedRoutes}", "1000")
	wait.For(b, ns.checkWarned)
	median := func() float64 {
		took := make([]time.Duration, 500)
		for i := range took {
			start := time.Now()
			must(ns.dryRunRoute())(b)
			took[i] = time.Since(start)
		}
		slices.Sort(took)
		return took[len(took)/2].Seconds() * 1000
	}
	b.ReportMetric(median(), "median-ms")
	kubectl(b, "delete", "validatingwebhookconfiguration/gatehouse")
	b.Cleanup(func() { kubectl(b, "apply", "-k", root+"/manifests/webhook") })
	wait.For(b, func() error { return wait.That(ns.checkWarned() != nil, "the webhook is still called") })
	b.ReportMetric(median(), "baseline-ms")
}
