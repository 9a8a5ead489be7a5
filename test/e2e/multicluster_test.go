//go:build e2e && multicluster

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	platformclient "gatehouse.dev/gatehouse/pkg/generated/platform/clientset/versioned"
	"gatehouse.dev/gatehouse/test/wait"
)

// These tests start a second cluster. `make test-multicluster` runs them. The hub is also the member east.

const (
	dnsTTL = 3 * time.Second
	// westAPIServer is the address of the second cluster's node.
	westAPIServer = "10.200.1.1"
)

func inWest(t testing.TB, args ...string) string {
	t.Helper()
	return run(t, "env", slices.Concat([]string{"GATEHOUSE_CLUSTER_NUMBER=1", root + "/hack/cluster.sh"}, args)...)
}

// A regions is one MultiClusterGateway on both members.
type regions struct {
	*namespace
	hub       platformclient.Interface
	clients   map[string]kubernetes.Interface
	addresses map[string]string
}

func newRegions(t *testing.T, westKubeconfig string) *regions {
	west := kubernetes.NewForConfigOrDie(must(clientcmd.BuildConfigFromFlags("", westKubeconfig))(t))
	r := &regions{namespace: newNamespace(t), clients: map[string]kubernetes.Interface{"east": kube, "west": west}, addresses: map[string]string{}}
	r.hub = platformclient.NewForConfigOrDie(must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))(t))
	must(west.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.name}}, metav1.CreateOptions{}))(t)
	for name, kubeconfig := range map[string]string{"east": os.Getenv("KUBECONFIG"), "west": westKubeconfig} {
		kubectl(t, "gatehouse", "join", name, "--member-kubeconfig", kubeconfig, "--namespaces", r.name)
	}
	return r
}

func (r *regions) applyExample() {
	r.kubectl("apply", "-f", root+"/manifests/examples/multicluster.yaml")
}

func (r *regions) awaitBothMembers() {
	r.t.Helper()
	r.await("", "Ready", "True", "")
	for _, member := range r.get().Status.Members {
		r.addresses[member.Name] = member.Addresses[0]
	}
	r.awaitInDNS("east", "west")
}

func (r *regions) get() *v1alpha1.MultiClusterGateway {
	return must(r.hub.GatehouseV1alpha1().MultiClusterGateways(r.name).Get(ctx, "global", metav1.GetOptions{}))(r.t)
}

func (r *regions) patch(patch string) { r.kubectl("patch", "mcg/global", mergePatch, "-p", patch) }

// await waits for a condition of a member, or with the empty name for one of the source.
func (r *regions) await(member, name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	r.t.Helper()
	return awaitCondition(r.t, name, status, reason, func() (int64, []metav1.Condition) {
		source := r.get()
		for _, each := range source.Status.Members {
			if each.Name == member {
				return source.Generation, each.Conditions
			}
		}
		return source.Generation, source.Status.Conditions
	})
}

func (r *regions) resolve() (addresses []string) {
	for _, record := range lookUp(r.t, "www."+r.name+"."+zone) {
		addresses = append(addresses, strings.TrimPrefix(record, "A "))
	}
	return addresses
}

func (r *regions) awaitInDNS(members ...string) {
	r.t.Helper()
	var want []string
	for _, name := range members {
		want = append(want, r.addresses[name])
	}
	wait.For(r.t, func() error {
		have := r.resolve()
		return wait.That(slices.Equal(have, want), "DNS has %v, want %v", have, want)
	})
}

// followDNS sends requests as a client that keeps each answer for the whole TTL.
func (r *regions) followDNS() (stop func()) {
	var sending sync.WaitGroup
	done := make(chan struct{})
	sending.Go(func() {
		var addresses []string
		var expires time.Time
		for sent := 0; ; sent++ {
			if time.Now().After(expires) {
				addresses = r.resolve()
				expires = time.Now().Add(dnsTTL)
			}
			if status, _, err := fetch("http://" + addresses[rand.IntN(len(addresses))]); status != 200 {
				r.t.Errorf("request %d got %d (%v)", sent, status, err)
			}
			select {
			case <-done:
				r.t.Logf("%d requests followed DNS", sent)
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		sending.Wait()
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *regions) freezeProxies(member string) (thaw func()) {
	pods := must(r.clients[member].CoreV1().Pods(r.name).List(ctx, metav1.ListOptions{}))(r.t).Items
	return freeze(r.t, pods[0], "envoy")
}

func (r *regions) checkNoShadows(member string) error {
	client := r.clients[member].Discovery().RESTClient()
	_, instanceErr := client.Get().AbsPath("/apis/gatehouse.dev/v1alpha1/namespaces", r.name, "gatewayinstances/global").DoRaw(ctx)
	_, gatewayErr := client.Get().AbsPath("/apis/gateway.networking.k8s.io/v1/namespaces", r.name, "gateways/global").DoRaw(ctx)
	return wait.That(apierrors.IsNotFound(instanceErr) && apierrors.IsNotFound(gatewayErr), "%s still has shadows", member)
}

func (r *regions) awaitNoShadows(member string) {
	r.t.Helper()
	wait.For(r.t, func() error { return r.checkNoShadows(member) })
}

// freezeWestAPIServer finds the process by its address, among those of both clusters.
func freezeWestAPIServer(t testing.TB) (thaw func()) {
	pids, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range pids {
		if command, _ := os.ReadFile(path + "/cmdline"); strings.Contains(string(command), "--advertise-address\x00"+westAPIServer+"\x00") {
			pid := must(strconv.Atoi(filepath.Base(path)))(t)
			check(t, syscall.Kill(pid, syscall.SIGSTOP))
			thaw = sync.OnceFunc(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
			t.Cleanup(thaw)
			return thaw
		}
	}
	t.Fatal("the second cluster has no API server")
	return nil
}

func TestMultiCluster(t *testing.T) {
	withGatewayAPI(t, operator{image: plainImage, dns: true, args: []string{"--dns-ttl=" + dnsTTL.String()}})
	t.Cleanup(func() {
		kubectl(t, "delete", "-n", operatorNamespace, "secrets", "-l", v1alpha1.LabelMember)
		inWest(t, "down")
	})
	run(t, root+"/hack/second-cluster.sh")
	westKubeconfig := strings.TrimSpace(inWest(t, "run", "printenv", "KUBECONFIG"))
	scenario := func(name string, test func(*testing.T, *regions)) {
		t.Run(name, func(t *testing.T) {
			r := newRegions(t, westKubeconfig)
			test(t, r)
			r.kubectl("delete", "mcg/global", "--ignore-not-found", "--timeout=90s")
			r.awaitInDNS()
			r.awaitNoShadows("east")
			r.awaitNoShadows("west")
		})
	}
	scenario("failures of members", testMemberFailures)
	scenario("a change that fails, and drains", testChangesAcrossMembers)
	scenario("the hub killed at each step", testHubKilledAtEachStep)
	scenario("deletion during a partition", testDeletionInPartition)
}

func testMemberFailures(t *testing.T, r *regions) {
	r.applyExample()
	r.awaitBothMembers()
	thawWest := r.freezeProxies("west")
	failed := time.Now()
	r.awaitInDNS("east")
	took := time.Since(failed)
	t.Logf("dead proxies left DNS after %s", took)
	if took > 10*time.Second {
		t.Error("that is more than 10 s")
	}
	thawEast := r.freezeProxies("east")
	r.await("", "Registered", "False", "ProbeFails")
	if !slices.Contains(r.resolve(), r.addresses["east"]) {
		t.Errorf("with every member dead, DNS has %v", r.resolve())
	}
	thawEast()
	thawWest()
	r.awaitInDNS("east", "west")
	r.await("", "Ready", "True", "")

	stop := r.followDNS()
	thaw := freezeWestAPIServer(t)
	r.await("west", "Programmed", "Unknown", "Unreachable")
	r.patch(`{"spec":{"instance":{"message":"changed"}}}`)
	wait.For(t, func() error { return checkMessage(r.addresses["east"], "changed") })
	contains(t, r.runPlugin("status", "global"), "Member west", "last reached at", "The probe passes at "+r.addresses["west"])
	r.awaitInDNS("east", "west")
	thaw()
	r.await("", "Ready", "True", "")
	check(t, checkMessage(r.addresses["west"], "changed"))
	stop()
}

func testChangesAcrossMembers(t *testing.T, r *regions) {
	r.applyExample()
	r.awaitBothMembers()
	stop := r.followDNS()
	r.patch(`{"spec":{"instance":{"pod":{"envoyImage":"example.com/refused"}}}}`)
	contains(t, r.await("", "Ready", "False", "RolloutStopped").Message, "member east")
	killHub(t)
	r.await("west", "Synced", "False", "RolloutStopped")
	if spec := inWest(t, "run", "kubectl", "get", "-n", r.name, "gwi/global", "-o", "jsonpath={.spec}"); strings.Contains(spec, "refused") {
		t.Errorf("west has %s", spec)
	}
	r.patch(`{"spec":{"instance":{"pod":null},"members":[{"name":"west","replicas":2}]}}`)
	r.await("", "Ready", "True", "")

	r.patch(`{"spec":{"members":[{"name":"east","drain":true}]}}`)
	r.awaitInDNS("west")
	r.await("east", "Synced", "True", "Drained")
	r.awaitNoShadows("east")
	r.patch(`{"spec":{"members":[{"name":"east","drain":true},{"name":"west","drain":true}]}}`)
	r.await("", "Ready", "False", "LastMember")
	stop()
}

func testDeletionInPartition(t *testing.T, r *regions) {
	r.applyExample()
	r.awaitBothMembers()
	heal := block(t, "FORWARD", "-d", westAPIServer, "-j", "DROP")
	r.await("west", "Reachable", "False", "Unreachable")
	r.kubectl("delete", "mcg/global", "--wait=false")
	r.awaitInDNS()
	r.awaitNoShadows("east")
	wait.For(t, func() error {
		ready := meta.FindStatusCondition(r.get().Status.Conditions, "Ready")
		return wait.That(strings.Contains(ready.Message, v1alpha1.AnnotationAbandonMembers+"=west"), "the source says %v", ready)
	})
	r.kubectl("annotate", "mcg/global", fmt.Sprint(v1alpha1.AnnotationAbandonMembers, "=west"))
	r.kubectl("wait", "--for=delete", "mcg/global", "--timeout=60s")
	check(t, checkMessage(r.addresses["west"], "hello from every region\n"))
	heal()
}
