//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"gatehouse.dev/gatehouse/test/wait"
)

func expectExit(t *testing.T, args []string, parts ...string) {
	t.Helper()
	out, err := localOperatorCommand(args...).CombinedOutput()
	if err == nil {
		t.Errorf("it exited with 0:\n%s", out)
	}
	contains(t, string(out), parts...)
}

func TestStartupReportsWhatIsMissing(t *testing.T) {
	stopOperator(t)
	config := must(clientcmd.LoadFromFile(os.Getenv("KUBECONFIG")))(t)
	for _, user := range config.AuthInfos {
		user.Impersonate = "nobody"
	}
	unprivileged := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, clientcmd.WriteToFile(*config, unprivileged))
	expectExit(t, []string{"--kubeconfig=" + unprivileged},
		"permission to get, list, watch, create, update deployments.apps in all namespaces", "leases.coordination.k8s.io in namespace gatehouse-system")

	// A component that cannot start stops the process.
	expectExit(t, []string{"--http-address=127.0.0.1:6443"}, "probes and metrics", "address already in use")

	kubectl(t, "delete", "-f", root+"/manifests/crds", "--timeout=90s")
	wait.For(t, func() error {
		_, err := kube.Discovery().ServerResourcesForGroupVersion("gatehouse.dev/v1alpha1")
		return wait.That(err != nil, "the CRD is still served")
	})
	expectExit(t, nil, "missing the CRD gatewayinstances.gatehouse.dev")

	run(t, "make", "-C", root, "install")
	kubectl(t, "wait", "--for=condition=Established", "-f", root+"/manifests/crds")
	run(t, "make", "-C", root, "deploy", "IMG="+raceImage)
	deployedOperator = ""
	leader, _ := leaderAndStandby(t)
	if image := leader.Spec.Containers[0].Image; image != raceImage {
		t.Errorf("make deploy installed %s", image)
	}
	newNamespace(t).createIdleInstance("gw").awaitField("deployment/gw", "{.spec.template.spec.containers[1].image}", raceImage)
}

func TestObservability(t *testing.T) {
	operator{image: plainImage, args: []string{"--log-format=json", "--pprof-address=:6060"}}.deploy(t)
	leader, standby := leaderAndStandby(t)
	prometheus := startPrometheus(t, leader, standby)
	ns := newNamespace(t)
	gwi := ns.startInstance(1, "observed")
	gwi.setMessage("changed")
	gwi.awaitReady()

	for _, pod := range []corev1.Pod{leader, standby} {
		for _, path := range []string{":8080/healthz", ":8080/readyz", ":6060/debug/pprof/heap"} {
			if status, _, err := fetch("http://" + pod.Status.PodIP + path); status != 200 {
				t.Errorf("%s of %s: %d %v", path, pod.Name, status, err)
			}
		}
	}
	log := kubectl(t, "logs", "-n", operatorNamespace, leader.Name)
	contains(t, log, `"msg":"Created a child"`, `"key":"`+ns.name+`/gw"`)
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	prometheus.checkQueries()

	// Caching 60 MiB of unrelated Secrets would double the operator's heap.
	heap := func() float64 {
		_, _, err := fetch("http://" + leader.Status.PodIP + ":6060/debug/pprof/heap?gc=1")
		check(t, err)
		return metric(leader, "go_memstats_heap_alloc_bytes")
	}
	before := heap()
	for i := range 120 {
		must(kube.CoreV1().Secrets(ns.name).Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("unrelated-", i)},
			Data:       map[string][]byte{"data": make([]byte, 512<<10)},
		}, metav1.CreateOptions{}))(t)
	}
	// The Secrets' watch is in order, so once this Secret is restored the operator has seen them all.
	ns.kubectl("delete", "secret/gw-proxy")
	gwi.awaitField("secret/gw-proxy", "{.metadata.name}", "gw-proxy")
	if growth := heap() - before; before <= 0 || growth > 10<<20 {
		t.Errorf("the heap grew by %.0f bytes from %.0f", growth, before)
	}
	check(t, kube.CoreV1().Secrets(ns.name).DeleteCollection(ctx, metav1.DeleteOptions{},
		metav1.ListOptions{LabelSelector: "!gatehouse.dev/instance"}))
}

func TestOperatorsShareACluster(t *testing.T) {
	a := makeNamespace(t, metav1.ObjectMeta{Name: "team-a"})
	b := makeNamespace(t, metav1.ObjectMeta{Name: "team-b"})
	mine := newNamespace(t)
	unwatched := newNamespace(t)
	operator{args: []string{"--namespaces=" + mine.name}}.deploy(t)

	install := kubectl(t, "kustomize", root+"/manifests/namespaced")
	install = strings.Replace(install, "- --log-format=text", "- --envoy-image="+envoyImage, 1)
	if out, err := tryKubectl(install, applyStdin...); err != nil {
		t.Fatal(out)
	}
	t.Cleanup(func() {
		kubectl(t, "delete", "-n", "gatehouse-teams", "deployment/gatehouse")
		kubectl(t, "delete", "namespace", "gatehouse-teams", "--wait=false")
	})

	everywhere := kubectl(t, "auth", "can-i", "--list", "--no-headers", "-n", unwatched.name, "--as=system:serviceaccount:gatehouse-teams:gatehouse")
	for line := range strings.Lines(everywhere) {
		if !regexp.MustCompile(`^( |selfsubject|namespaces |gatewayclasses\.|(ingressclasses|gatewayclassparameters|customresourcedefinitions)\..* \[list watch\])`).MatchString(line) {
			t.Errorf("the namespaced install has a cluster-wide grant: %s", line)
		}
	}

	owners := map[*namespace]string{a: "gatehouse-teams", b: "gatehouse-teams", mine: operatorNamespace}
	writes := map[*namespace]func() []write{unwatched: unwatched.watchWrites()}
	ignored := unwatched.createInstance("gw", spec{})
	for ns := range owners {
		writes[ns] = ns.watchWrites()
		ns.createInstance("gw", spec{Message: &ns.name})
	}
	for ns, owner := range owners {
		gwi := ns.instance("gw")
		gwi.awaitReady()
		check(t, gwi.allPodsServe(ns.name))
		for _, w := range writes[ns]() {
			if w.User.Username != "system:serviceaccount:"+owner+":gatehouse" {
				t.Errorf("%s wrote in %s: %s", w.User.Username, ns.name, w)
			}
		}
	}
	run(t, root+"/hack/gateway-api.sh", "standard")
	awaitClass(t, "gatehouse-teams")
	theirs := a.applyGateway("theirs", `{gatewayClassName: gatehouse-teams, listeners: [`+httpListener+`]}`)
	theirs.await("Accepted", "True", "")
	expectNoWrites(t, writes[unwatched]())
	if conditions := ignored.get().Status.Conditions; len(conditions) > 0 {
		t.Errorf("an instance that nobody serves has %v", conditions)
	}
}
