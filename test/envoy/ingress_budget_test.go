//go:build envoy

package envoy_test

import (
	"fmt"
	"runtime"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/ingresses"
)

func TestBudgetOfIngresses(t *testing.T) {
	const annotated = "enable-cors: 'true', rewrite-target: /$1, whitelist-source-range: 10.0.0.0/8, proxy-read-timeout: '5', " +
		`configuration-snippet: 'more_set_headers "X-A: $host";'`
	for name, shape := range map[string]struct {
		count       int
		annotations string
		tls         bool
	}{
		"plain":        {count: 600},
		"annotated":    {count: 300, annotations: annotated},
		"certificates": {count: 150, tls: true},
	} {
		t.Run(name, func(t *testing.T) {
			c := ingresses.WithSettings("")
			for i := range shape.count {
				name := fmt.Sprint("app", i)
				added := ingresses.Add(c, name, name+".test", shape.annotations, "/a "+name+"-empty", "/b "+name+"-empty")
				if shape.tls {
					added.Spec.TLS = []networkingv1.IngressTLS{{SecretName: name}}
					c.Add(certs.New(name, certs.Options{}, name+".test").Secret("ns", name))
				}
			}
			r := newIngressRig(t)
			var result *ingress.Result
			m := r.measurePorts(func() ([]model.Port, translate.MemoryEstimate) {
				result = ingresses.Translate(c, ingressOptions)
				return r.onOwnPorts(result.Ports), result.Memory
			})
			runtime.KeepAlive([]any{c, result})
			if m.estimate.Proxy < m.proxy || m.estimate.Proxy > m.proxy*5/2 || m.estimate.Operator < m.operator {
				t.Error("the weights in pkg/internal/budget no longer fit")
			}
		})
	}
}
