//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"flag"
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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

var (
	chaosSteps = flag.Int("steps", 60, "how many steps TestChaos takes")
	chaosSeed  = flag.Uint64("seed", 1, "the seed of TestChaos; 0 draws one")
)

// A chaos run has a Gateway and a plain instance that always keep a healthy replica and receive traffic.
// It also has instances that any step may disrupt. The seed alone decides the steps.
// A step that is not possible at that moment fails, and the run continues.
type chaos struct {
	*rand.Rand
	t  *testing.T
	ns *namespace
	// greedy attaches more to the Gateway than it can hold.
	greedy  *namespace
	gateway *testGateway
	plain   *testInstance
	// behindBalancer is true on the cluster with three nodes, where the Gateway's traffic comes through the load balancer.
	behindBalancer bool
	// step numbers the messages, so that a message shows how recent it is.
	step int
	// activeFaults tracks the injected faults that have not ended yet.
	activeFaults sync.WaitGroup
}

var disruptedInstances = []string{"a", "b", "c"}

func (c *chaos) randomInstance() *testInstance {
	return c.ns.instance(disruptedInstances[c.IntN(len(disruptedInstances))])
}

func (c *chaos) patch(gwi *testInstance, format string, args ...any) error {
	_, err := gwi.client().Patch(ctx, gwi.name, types.MergePatchType, fmt.Appendf(nil, format, args...), metav1.PatchOptions{})
	return err
}

func (c *chaos) kubectl(args ...string) error {
	_, err := c.ns.tryKubectl("", append(args, "--request-timeout=5s")...)
	return err
}

// during injects a fault for a random time, while later steps continue.
func (c *chaos) during(maxDuration time.Duration, begin func() (end func(), err error)) error {
	duration := time.Duration(c.Int64N(int64(maxDuration)))
	end, err := begin()
	if err != nil {
		return err
	}
	c.activeFaults.Go(func() {
		time.Sleep(duration)
		end()
	})
	return nil
}

// processesNamed finds processes in the cluster's network namespace. It works while the API server is down.
func processesNamed(program string) (pids []int) {
	ours, _ := os.Readlink("/proc/self/ns/net")
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		name, _ := os.ReadFile(path + "/comm")
		if network, _ := os.Readlink(path + "/ns/net"); network == ours && string(bytes.TrimSpace(name)) == program {
			pid, _ := strconv.Atoi(filepath.Base(path))
			pids = append(pids, pid)
		}
	}
	return pids
}

// restart kills a control plane component, which the cluster starts again.
func (c *chaos) restart(program string) error {
	pids := processesNamed(program)
	if len(pids) != 1 {
		return fmt.Errorf("found %d processes", len(pids))
	}
	err := syscall.Kill(pids[0], syscall.SIGKILL)
	wait.For(c.t, func() error {
		return wait.That(!slices.Contains(processesNamed(program), pids[0]), "%s still runs", program)
	})
	wait.For(c.t, func() error { return c.kubectl("get", "--raw", "/readyz") })
	return err
}

// restartControlPlane suspends the garbage collector until the API server is ready, as a load balancer would keep it away.
// Before that, discovery lacks the CRDs, and the collector would never see their objects' deletions. The operator is not suspended.
func (c *chaos) restartControlPlane(program string) error {
	for _, pid := range processesNamed("kube-controller") {
		check(c.t, syscall.Kill(pid, syscall.SIGSTOP))
		defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }()
	}
	return c.restart(program)
}

func (c *chaos) leader() (pod corev1.Pod, pid int, err error) {
	pods, err := kube.CoreV1().Pods(operatorNamespace).List(ctx, metav1.ListOptions{LabelSelector: operatorLabel})
	if err != nil {
		return pod, 0, err
	}
	holder := leaseHolder(c.t)
	for _, pod := range pods.Items {
		if pid, found := findProcess(pod, "gatehouse"); found && strings.HasPrefix(holder, pod.Name) {
			return pod, pid, nil
		}
	}
	return pod, 0, fmt.Errorf("no process holds the lease of %q", holder)
}

// deletePod deletes a ready pod, unless that would leave fewer than the given number.
func (c *chaos) deletePod(gwi *testInstance, leave int) error {
	pod, err := c.sparePod(gwi, leave)
	if err != nil {
		return err
	}
	return kube.CoreV1().Pods(c.ns.name).Delete(ctx, pod.Name, metav1.DeleteOptions{})
}

// sparePod returns a pod without which the given number still get traffic. The load balancer takes its time to find a new pod.
func (c *chaos) sparePod(gwi *testInstance, leave int) (corev1.Pod, error) {
	pods, err := kube.CoreV1().Pods(c.ns.name).List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.LabelInstance + "=" + gwi.name})
	if err != nil {
		return corev1.Pod{}, err
	}
	isNew := func(condition corev1.PodCondition) bool {
		return time.Since(condition.LastTransitionTime.Time) < balancerLag
	}
	ready := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return !isReady(pod) || c.behindBalancer && leave > 0 && slices.ContainsFunc(pod.Status.Conditions, isNew)
	})
	if len(ready) <= leave {
		return corev1.Pod{}, fmt.Errorf("only %d pods are ready", len(ready))
	}
	return ready[0], nil
}

// drainNode evicts the Gateway's proxies from a node, which stays cordoned for a while.
func (c *chaos) drainNode() error {
	return c.during(10*time.Second, func() (func(), error) {
		pod, err := c.sparePod(c.gateway.instance, 1)
		if err != nil {
			return nil, err
		}
		// The command only starts the eviction. It times out while the pod waits for the load balancer.
		_ = c.kubectl("drain", pod.Spec.NodeName, "--delete-emptydir-data", "--timeout=1s", "--pod-selector", v1alpha1.LabelInstance+"="+c.gateway.instance.name)
		return func() { wait.For(c.t, func() error { return c.kubectl("uncordon", pod.Spec.NodeName) }) }, nil
	})
}

type chaosStep struct {
	name   string
	weight int
	take   func() error
}

// steps draw their random numbers before they look at the cluster, so that a seed replays.
func (c *chaos) steps() []chaosStep {
	message := func() string { return fmt.Sprint("step ", c.step) }
	child := func() string {
		return fmt.Sprintf([]string{"deployment/%s", "service/%s", "secret/%s-proxy", "pdb/%s"}[c.IntN(4)], c.randomInstance().name)
	}
	return []chaosStep{
		{"edit", 200, func() error { return c.patch(c.randomInstance(), `{"spec":{"message":%q}}`, message()) }},
		{"edit the Gateway's instance", 50, func() error { return c.patch(c.gateway.instance, `{"spec":{"message":%q}}`, message()) }},
		{"scale", 50, func() error { return c.patch(c.randomInstance(), `{"spec":{"replicas":%d}}`, c.IntN(3)) }},
		{"pause or resume", 80, func() error { return c.patch(c.randomInstance(), `{"spec":{"paused":%v}}`, c.IntN(3) == 0) }},
		{"delete", 25, func() error {
			gwi := c.randomInstance()
			return gwi.client().Delete(ctx, gwi.name, metav1.DeleteOptions{})
		}},
		{"create", 80, func() error {
			gwi := c.randomInstance()
			_, err := gwi.client().Create(ctx,
				&v1alpha1.GatewayInstance{ObjectMeta: metav1.ObjectMeta{Name: gwi.name}, Spec: spec{Message: new(message())}}, metav1.CreateOptions{})
			return err
		}},
		{"move the route", 200, func() error {
			patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/rules/0/backendRefs/0/name","value":"b%d"}]`, c.IntN(2))
			_, err := gatewayAPI.GatewayV1().HTTPRoutes(c.ns.name).Patch(ctx, "moving", types.JSONPatchType, patch, metav1.PatchOptions{})
			return err
		}},
		{"renew the certificate with a valid or an invalid pair", 100, func() error {
			pair := certs.New(message(), certs.Options{})
			if c.IntN(3) == 0 {
				pair.Key = certs.New("unrelated", certs.Options{}).Key
			}
			_, err := kube.CoreV1().Secrets(c.ns.name).Update(ctx, pair.Secret(c.ns.name, "cert"), metav1.UpdateOptions{})
			return err
		}},
		{"delete a child", 60, func() error { return c.kubectl("delete", child(), "--wait=false") }},
		{"unlabel a child", 40, func() error { return c.kubectl("label", child(), "app.kubernetes.io/managed-by-") }},
		{"edit a Service", 30, func() error {
			return c.kubectl("patch", "service", c.randomInstance().name, "--type=json", "-p", `[{"op":"replace","path":"/spec/ports/0/port","value":81}]`)
		}},
		{"edit a Deployment", 10, func() error {
			return c.kubectl("set", "image", "deployment/"+c.randomInstance().name, "envoy="+otherEnvoy)
		}},
		{"delete a proxy", 25, func() error { return c.deletePod(c.randomInstance(), 0) }},
		{"delete one of the Gateway's proxies", 20, func() error { return c.deletePod(c.gateway.instance, 1) }},
		{"edit, scale, pause or resume under traffic", 40, func() error {
			return c.patch(c.plain, `{"spec":{"message":%q,"replicas":%d,"paused":%v}}`, message(), 1+c.IntN(2), c.IntN(3) == 0)
		}},
		{"delete a Secret under traffic", 10, func() error {
			return c.kubectl("delete", "secret/"+[]*testInstance{c.plain, c.gateway.instance}[c.IntN(2)].name+"-proxy")
		}},
		{"cut xDS", 10, func() error {
			return c.during(12*time.Second, func() (func(), error) {
				return block(c.t, "FORWARD", "-p", "tcp", "--dport", "18000", "-j", "DROP"), nil
			})
		}},
		{"SIGKILL the leader", 5, func() error {
			pod, pid, err := c.leader()
			if err != nil {
				return err
			}
			// The pod is replaced, so that the kubelet's backoff between restarts does not grow to minutes.
			_ = syscall.Kill(pid, syscall.SIGKILL)
			return kube.CoreV1().Pods(operatorNamespace).Delete(ctx, pod.Name, metav1.DeleteOptions{})
		}},
		{"SIGSTOP the leader", 5, func() error {
			return c.during(20*time.Second, func() (func(), error) {
				_, pid, err := c.leader()
				if err != nil {
					return nil, err
				}
				return func() { _ = syscall.Kill(pid, syscall.SIGCONT) }, syscall.Kill(pid, syscall.SIGSTOP)
			})
		}},
		{"restart the DNS server", 5, func() error {
			return kube.CoreV1().Pods("gatehouse-dns").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
		}},
		{"restart the API server", 3, func() error { return c.restartControlPlane("kube-apiserver") }},
		{"restart etcd", 3, func() error { return c.restartControlPlane("etcd") }},
	}
}

func (c *chaos) run(n int) {
	steps := append(c.steps(), c.tenantSteps()...)
	if c.behindBalancer {
		steps = append(steps, chaosStep{"drain a node", 20, c.drainNode})
	}
	total := 0
	taken := map[string]int{}
	for _, step := range steps {
		total += step.weight
	}
	// Each kind of step is taken at least once, however short the run is.
	turns := c.Perm(max(n, len(steps)))
	for c.step = 1; c.step <= len(turns); c.step++ {
		draw := c.IntN(total)
		i := 0
		for ; draw >= steps[i].weight; i++ {
			draw -= steps[i].weight
		}
		if turn := turns[c.step-1]; turn < len(steps) {
			i = turn
		}
		// This pause only sets the pace. It waits for no condition, because the effects of steps are meant to overlap.
		pause := time.Duration(c.Int64N(int64(400 * time.Millisecond)))
		err := steps[i].take()
		if err == nil {
			taken[steps[i].name]++
		}
		c.t.Logf("%s step %d: %s (%.80v)", time.Now().Format(time.StampMilli), c.step, steps[i].name, err)
		time.Sleep(pause)
	}
	c.activeFaults.Wait()
	c.t.Logf("steps that took effect: %v", taken)
	// In a short run, a kind of step may get its only turn when its target does not exist.
	if missed := len(steps) - len(taken); missed > len(steps)/3 || missed > 0 && n >= 1000 {
		c.t.Errorf("%d kinds of step never took effect", missed)
	}
}

func TestChaos(t *testing.T) {
	seed := cmp.Or(*chaosSeed, rand.Uint64())
	t.Logf("replay with: make chaos SEED=%d", seed)
	withGatewayAPI(t, operator{dns: true, args: []string{"--resync-period=10s"}})
	ns := newNamespace(t)
	c := &chaos{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, ns: ns, greedy: newNamespace(t), behindBalancer: hasBalancer(t)}
	ns.applyTLSSecret("cert", certs.New("first", certs.Options{}))
	c.gateway = ns.applyEdgeGateway(`{name: http, port: 80, protocol: HTTP, `+fromAllNamespaces+`}`, httpsListener)
	ns.applyRoute("moving", `{matches: [{path: {value: /routed}}], backendRefs: [{name: b0, port: 80}]}`)
	for _, name := range disruptedInstances {
		ns.createInstance(name, spec{Message: new("step 0")})
	}
	c.plain = ns.startInstance(2, "step 0")
	ns.startBackends("b0", "b1")
	c.startTenants()
	ip := c.gateway.address()
	c.gateway.instance.patch(`{"spec":{"replicas":2,"message":"step 0"}}`)
	address := c.gateway.instance.address()
	if c.behindBalancer {
		c.gateway.instance.patch(`{"spec":{"service":{"type":"LoadBalancer","externalTrafficPolicy":"Local"},"pod":{"shutdownDelaySeconds":%d}}}`, balancerDelay)
		c.gateway.instance.awaitReady()
		address = c.gateway.instance.awaitBalancer()
		ip = strings.TrimSuffix(address, ":80")
	}
	c.gateway.instance.awaitReady()
	c.gateway.instance.await("Saved", "True", "")
	awaitGet(t, ip, "https://a.test/routed", "200 b0")
	awaitPost(t, "200 b1", ip, "/guarded", chaosKey)

	checker := newInvariantChecker(t, ns, c.greedy)
	stop := c.gateway.instance.startTrafficTo(address, append(quickSenders()[:2],
		inTurn(postSender(ip, "/guarded", "401"), postSender(ip, "/guarded;x", "400")),
		sender{name: "routed HTTPS", send: func(string) error { return checkGet(ip, "https://a.test/routed", "200 b") }})...)
	stopPlain := c.plain.startTraffic(quickSenders()[2:]...)
	c.run(*chaosSteps)
	// The garbage collector can still have missed a deletion, for which the manual prescribes a restart.
	check(t, c.restart("kube-controller"))
	// The final check must see refused routes, whichever step came last.
	c.greedy.apply(c.greedyManifest(greedyRoutes[1]))
	c.greedy.awaitRoute("regex0001", "Accepted", "False", "MemoryLimitExceeded")
	for _, name := range append(slices.Clone(disruptedInstances), c.plain.name) {
		_ = c.patch(ns.instance(name), `{"spec":{"paused":false}}`) // a paused instance does not converge
	}
	wait.Within(t, 8*time.Minute, checker.checkConverged)
	stop()
	stopPlain()
	for _, violation := range checker.stopWatching() {
		t.Error(violation)
	}
	checker.expectPlantedErrorsFound()
	ns.kubectl("delete", "gateway/edge")
	deleteInstances(t, ns)
}
