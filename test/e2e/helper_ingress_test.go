//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

// applyIngressClass makes an instance "front", and a class that runs on it. The class has the name of the namespace.
func (ns *namespace) applyIngressClass(spec string) *testInstance {
	ns.t.Helper()
	ns.apply(`{apiVersion: gatehouse.dev/v1alpha1, kind: GatewayInstance, metadata: {name: front}, spec: {` + spec + `}}`)
	ns.applyClassFor("front")
	return ns.instance("front")
}

func (ns *namespace) applyClassFor(instance string) {
	ns.t.Helper()
	ns.apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: %[1]s}, spec: {controller: gatehouse.dev/ingress,
		parameters: {apiGroup: gatehouse.dev, kind: GatewayInstance, scope: Namespace, namespace: %[1]s, name: %[2]s}}}`, ns.name, instance))
	ns.t.Cleanup(func() { _ = kube.NetworkingV1().IngressClasses().Delete(ctx, ns.name, metav1.DeleteOptions{}) })
}

// applyIngress sends all of the host NAME.test to a backend. The annotations are YAML, without their prefix.
func (ns *namespace) applyIngress(class, name, backend string, annotations ...string) {
	ns.t.Helper()
	var prefixed string
	for _, annotation := range annotations {
		prefixed += "nginx.ingress.kubernetes.io/" + annotation + ", "
	}
	ns.apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %[2]s, annotations: {%[4]s}}, spec: {ingressClassName: %[1]s,
		rules: [{host: %[2]s.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %[3]s, port: {number: 80}}}}]}}]}}`,
		class, name, backend, prefixed))
}

func (ns *namespace) addressOfIngress(name string) string {
	ns.t.Helper()
	return ns.kubectl("get", "ingress/"+name, "-o", "jsonpath={.status.loadBalancer.ingress[*].ip}")
}

func (ns *namespace) awaitIngressAddress(name string) (ip string) {
	ns.t.Helper()
	wait.For(ns.t, func() error {
		ip = ns.addressOfIngress(name)
		return wait.That(ip != "", "Ingress %s has no address", name)
	})
	return ip
}

func (ns *namespace) awaitIngressWarning(name, reason string) (message string) {
	ns.t.Helper()
	wait.For(ns.t, func() error {
		selector := "type=Warning,involvedObject.kind=Ingress,involvedObject.name=" + name + ",reason=" + reason
		message = ns.kubectl("get", "events", "--field-selector", selector, "-o", "jsonpath={.items[*].message}")
		return wait.That(message != "", "Ingress %s has no event %s", name, reason)
	})
	return message
}

// assignLoadBalancer does what a cloud's controller would do for a Service, once that exists.
func assignLoadBalancer(t testing.TB, namespace, name, ip string) {
	services := kube.CoreV1().Services(namespace)
	wait.For(t, func() error {
		service, err := services.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: ip}}
			_, err = services.UpdateStatus(ctx, service, metav1.UpdateOptions{})
		}
		return err
	})
}

func hostSender(ip, url, want string) sender {
	kept := clientFor(ip, true)
	return sender{name: url, send: func(string) error {
		status, _, err := request(kept, "POST", url, 0)
		if status != 200 {
			return fmt.Errorf("on an open connection: %d %w", status, err)
		}
		return checkGet(ip, url, want)
	}}
}
