//go:build e2e

// Package e2e tests the operator on a real cluster with real Envoy. `make test` builds the images and
// runs it in the cluster's network. Each top-level test sets the operator up as it needs, so those run
// one at a time; subtests have a namespace each and run in parallel.
package e2e

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/clientcmd"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"

	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
)

const root = "../.."

var (
	ctx            = context.Background()
	kube           kubernetes.Interface
	gatehouse      versioned.Interface
	objectMetadata metadata.Interface
	gatewayAPI     gatewayclient.Interface
)

func TestMain(m *testing.M) {
	if err := connect(); err != nil {
		log.Fatal(err)
	}
	if err := setUp(); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if lines := operatorLog.matching("DATA RACE", "panic:"); len(lines) > 0 {
		log.Printf("FAIL: the operator raced or panicked:\n%s", strings.Join(operatorLog.around(lines[0]), "\n"))
		code = 1
	}
	os.Exit(code)
}

func connect() error {
	// The tests delete and break things, so they never run against any other cluster.
	if os.Getenv("GATEHOUSE_AUDIT_LOG") == "" {
		return fmt.Errorf("run these tests with hack/test.sh e2e")
	}
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.QPS = -1
	kube = kubernetes.NewForConfigOrDie(config)
	gatehouse = versioned.NewForConfigOrDie(config)
	gatewayAPI = gatewayclient.NewForConfigOrDie(config)
	objectMetadata = metadata.NewForConfigOrDie(config)
	go operatorLog.follow()
	return nil
}

func setUp() error {
	for _, args := range [][]string{
		{"apply", "-k", root + "/manifests"},
		{"apply", "-k", root + "/hack/local/dns-server"},
		{"apply", "-f", root + "/hack/local/client.yaml"},
		{"wait", "--for=condition=Established", "-f", root + "/manifests/crds"},
		{"wait", "--for=condition=Ready", "--timeout=2m", "pod/client"},
		{"rollout", "status", "--timeout=2m", "-n", "gatehouse-dns", "deployment/knot"},
	} {
		if out, err := tryKubectl("", args...); err != nil {
			return fmt.Errorf("kubectl %v: %w\n%s", args, err, out)
		}
	}
	return removeInstances("") // left by the demo or by a failed run
}

// removeInstances deletes Ingresses, Gateways and instances. It strips the DNS finalizer, because no operator may be running.
func removeInstances(namespace string) error {
	// Ingresses and Gateways go first, or the operator would create their instances again.
	ingresses, err := kube.NetworkingV1().Ingresses(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, object := range ingresses.Items {
		_ = kube.NetworkingV1().Ingresses(object.Namespace).Delete(ctx, object.Name, metav1.DeleteOptions{})
	}
	gateways, err := gatewayAPI.GatewayV1().Gateways(namespace).List(ctx, metav1.ListOptions{})
	if err == nil {
		for _, object := range gateways.Items {
			_ = gatewayAPI.GatewayV1().Gateways(object.Namespace).Delete(ctx, object.Name, metav1.DeleteOptions{})
		}
	}
	list, err := gatehouse.GatehouseV1alpha1().GatewayInstances(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, instance := range list.Items {
		client := gatehouse.GatehouseV1alpha1().GatewayInstances(instance.Namespace)
		err := client.Delete(ctx, instance.Name, metav1.DeleteOptions{})
		if err == nil {
			_, err = client.Patch(ctx, instance.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func tryKubectl(stdin string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "kubectl", args...)
	if strings.HasPrefix(stdin, "{") {
		stdin = "---\n" + stdin // kubectl 1.32 would take YAML in flow style for JSON.
	}
	command.Stdin = strings.NewReader(stdin)
	out, err := command.CombinedOutput()
	return string(out), err
}

func kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return run(t, "kubectl", args...)
}

func run(t testing.TB, program string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must unwraps a result, as in must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// parallel runs a subtest in a namespace of its own.
func parallel(t *testing.T, name string, test func(*testing.T, *namespace)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t, newNamespace(t))
	})
}
