//go:build e2e && nodes

package e2e

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/wait"
)

// These tests need the cluster with three nodes and a load balancer. `make test-nodes` runs them.

var trafficPolicies = []corev1.ServiceExternalTrafficPolicy{corev1.ServiceExternalTrafficPolicyLocal, corev1.ServiceExternalTrafficPolicyCluster}

func (ns *namespace) startBehindBalancer(name string, policy corev1.ServiceExternalTrafficPolicy, replicas, delay int32) *testInstance {
	return ns.createInstance(strings.ToLower(name), spec{
		Replicas: &replicas,
		Message:  new("ok"),
		Service:  v1alpha1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, ExternalTrafficPolicy: policy},
		Pod:      v1alpha1.PodSpec{ShutdownDelaySeconds: &delay},
	})
}

func nodesOf(pods []corev1.Pod) sets.Set[string] {
	nodes := sets.New[string]()
	for _, pod := range pods {
		nodes.Insert(pod.Spec.NodeName)
	}
	return nodes
}

// A lossCounter sends a request on a new connection every 50 ms, whether or not earlier ones have been answered.
type lossCounter struct {
	mu          sync.Mutex
	sent, lost  int
	first, last time.Time
}

func countLosses(t *testing.T, address string) (counter *lossCounter, stop func()) {
	counter = &lossCounter{}
	done := make(chan struct{})
	var requests sync.WaitGroup
	requests.Go(func() {
		ticker := time.NewTicker(50 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case sentAt := <-ticker.C:
				requests.Go(func() { counter.record(sentAt, post(freshClient, 0)(address)) })
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		requests.Wait()
	})
	t.Cleanup(stop)
	return counter, stop
}

func (c *lossCounter) record(sentAt time.Time, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent++
	if err == nil {
		return
	}
	c.lost++
	if c.first.IsZero() || sentAt.Before(c.first) {
		c.first = sentAt
	}
	if sentAt.After(c.last) {
		c.last = sentAt
	}
}

// hasRecovered reports whether requests were lost, and none for longer than a check of the balancer takes.
func (c *lossCounter) hasRecovered() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return wait.That(c.lost > 0 && time.Since(c.last) > balancerLag, "%d requests are lost, the last at %s", c.lost, c.last)
}

func TestNodesRolloutAndDrainLoseNoRequest(t *testing.T) {
	operator{image: plainImage}.deploy(t)
	ns := newNamespace(t)
	var instances []*testInstance
	for _, policy := range trafficPolicies {
		instances = append(instances, ns.startBehindBalancer(string(policy), policy, 2, balancerDelay))
	}
	// This one shows that the balancer does lose requests without the delay.
	control := ns.startBehindBalancer("control", corev1.ServiceExternalTrafficPolicyLocal, 1, 0)

	var stops []func()
	for _, gwi := range instances {
		gwi.awaitReady()
		if nodes := nodesOf(gwi.readyPods()); !nodes.Has("node3") || nodes.Len() != 2 {
			t.Errorf("the two replicas of %s run on %v, which are not in both zones", gwi.name, sets.List(nodes))
		}
		stops = append(stops, gwi.startTrafficTo(gwi.awaitBalancer(), append(quickSenders(), slowSenders()[:2]...)...))
	}
	control.awaitReady()
	losses, stopControl := countLosses(t, control.awaitBalancer())

	old := map[*testInstance][]corev1.Pod{}
	for _, gwi := range instances {
		old[gwi] = gwi.readyPods()
		ns.kubectl("rollout", "restart", "deployment/"+gwi.name)
	}
	ns.kubectl("rollout", "restart", "deployment/control")
	for _, gwi := range instances {
		gwi.awaitReplaced(2, old[gwi]...)
		gwi.awaitReady()
	}
	stopControl()
	t.Logf("without a delay, the rollout lost %d of %d requests", losses.lost, losses.sent)
	if losses.lost == 0 {
		t.Error("the balancer loses nothing without a delay, so the test proves nothing")
	}

	t.Cleanup(func() { kubectl(t, "uncordon", "node3") })
	if !nodesOf(instances[0].readyPods()).Has("node3") {
		t.Fatal("the rollout has left no replica in the second zone")
	}
	kubectl(t, "drain", "node3", "--delete-emptydir-data", "--pod-selector", "app.kubernetes.io/managed-by=gatehouse", "--timeout=3m")
	for i, gwi := range instances {
		gwi.awaitReplaced(2)
		gwi.awaitReady()
		stops[i]()
	}
}

func TestNodesAreAllUsedAndOneMayFail(t *testing.T) {
	operator{image: plainImage}.deploy(t)
	ns := newNamespace(t)
	var instances []*testInstance
	for _, policy := range trafficPolicies {
		instances = append(instances, ns.startBehindBalancer(string(policy), policy, 3, 0))
	}
	var counters []*lossCounter
	var stops []func()
	for _, gwi := range instances {
		gwi.awaitReady()
		if nodes := nodesOf(gwi.readyPods()); nodes.Len() != 3 {
			t.Fatalf("the three replicas of %s run on %v", gwi.name, sets.List(nodes))
		}
	}
	for _, gwi := range instances {
		address := gwi.awaitBalancer()
		counter, stop := countLosses(t, address)
		// The balancer takes a while to use every node.
		for _, pod := range gwi.readyPods() {
			wait.For(t, func() error {
				return wait.That(strings.Contains(ns.kubectl("logs", pod.Name, "-c", "envoy"), address), "%s has had no request", pod.Name)
			})
		}
		counters = append(counters, counter)
		stops = append(stops, stop)
	}

	t.Cleanup(func() {
		run(t, root+"/hack/cluster.sh", "start-node", "node2")
		leaderAndStandby(t)
	})
	run(t, root+"/hack/cluster.sh", "stop-node", "node2")
	for i, counter := range counters {
		wait.Within(t, 3*time.Minute, counter.hasRecovered)
		stops[i]()
		duration := counter.last.Sub(counter.first).Round(100 * time.Millisecond)
		t.Logf("%s: %d requests of 20 a second were lost, during %s", trafficPolicies[i], counter.lost, duration)
	}
	if local := counters[0]; local.last.Sub(local.first) > balancerLag+5*time.Second {
		t.Error("with the policy Local, requests were lost after the balancer had removed the node")
	}
	for _, gwi := range instances {
		gwi.await("Available", "False", "")
	}
}

func TestNodesAreDualStack(t *testing.T) {
	withGatewayAPI(t, operator{image: plainImage})

	parallel(t, "both families through the balancer, and back to one", func(t *testing.T, ns *namespace) {
		service := v1alpha1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, IPFamilyPolicy: corev1.IPFamilyPolicyRequireDualStack}
		gwi := ns.createInstance("gw", spec{Message: new("ok"), Service: service})
		gwi.awaitReady()
		gwi.awaitBalancer()
		both := gwi.service()
		for _, ip := range append(both.Spec.ClusterIPs, both.Status.LoadBalancer.Ingress[0].IP, both.Status.LoadBalancer.Ingress[1].IP) {
			wait.For(t, func() error { return checkMessage(net.JoinHostPort(ip, "80"), "ok") })
		}
		if grace := *gwi.readyPods()[0].Spec.TerminationGracePeriodSeconds; grace != 155 {
			t.Errorf("with the default delay, the grace period is %d", grace)
		}

		gwi.patch(`{"spec":{"service":{"ipFamilyPolicy":null},"pod":{"shutdownDelaySeconds":0}}}`)
		gwi.awaitField("service/gw", "{.spec.ipFamilyPolicy} {.spec.clusterIPs}", fmt.Sprintf(`SingleStack [%q]`, both.Spec.ClusterIP))
		gwi.awaitReady()
		gwi.awaitMessage("ok")
	})

	parallel(t, "IPv6 first", func(_ *testing.T, ns *namespace) {
		gwi := ns.createInstance("gw", spec{Message: new("ok"), Service: v1alpha1.ServiceSpec{IPFamilies: []corev1.IPFamily{corev1.IPv6Protocol}}})
		gwi.awaitReady()
		gwi.awaitField("service/gw", "{.spec.ipFamilies}", `["IPv6"]`)
		gwi.awaitMessage("ok")
	})

	parallel(t, "a backend with endpoints of only its second family", func(t *testing.T, ns *namespace) {
		ns.startBackends("real")
		pod := must(kube.CoreV1().Pods(ns.name).List(ctx, metav1.ListOptions{LabelSelector: "app=real"}))(t).Items[0]
		ns.apply(`{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {ipFamilyPolicy: RequireDualStack, ports: [{port: 80}]}}`)
		ns.apply(fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: shop, labels: {kubernetes.io/service-name: shop}},
			addressType: IPv6, ports: [{name: "", port: 8080}], endpoints: [{addresses: [%q]}]}`, pod.Status.PodIPs[1].IP))
		ns.applyPathRoute("v6")
		awaitGet(t, ns.applyEdgeGateway(httpListener).address(), "http://a.test/v6", "200 real")
	})
}

func TestNodesReachTheOperatorByEitherFamily(t *testing.T) {
	operator{image: plainImage}.deploy(t)
	addresses := must(kube.CoreV1().Services(operatorNamespace).Get(ctx, "gatehouse-xds", metav1.GetOptions{}))(t).Spec.ClusterIPs
	for i, program := range []string{"iptables", "ip6tables"} {
		t.Run("without "+addresses[i], func(t *testing.T) {
			rule := []string{"PREROUTING", "-t", "raw", "-d", addresses[i], "-j", "DROP"}
			run(t, program, slices.Concat([]string{"-w", "-I"}, rule)...)
			defer run(t, program, slices.Concat([]string{"-w", "-D"}, rule)...)
			onThisNode := v1alpha1.PodSpec{NodeSelector: map[string]v1alpha1.LabelValue{corev1.LabelHostname: "node1"}}
			newNamespace(t).createInstance("gw", spec{Pod: onThisNode}).awaitReady()
		})
	}
}

func TestNodesReachAnotherCluster(t *testing.T) {
	operator{image: plainImage}.deploy(t)
	gwi := newNamespace(t).startBehindBalancer("gw", corev1.ServiceExternalTrafficPolicyCluster, 1, 0)
	gwi.awaitReady()

	inPeer := func(args ...string) string {
		return run(t, "env", slices.Concat([]string{"GATEHOUSE_CLUSTER_NUMBER=1", "GATEHOUSE_NODES=1", root + "/hack/cluster.sh"}, args)...)
	}
	t.Cleanup(func() { inPeer("down") })
	inPeer("up")

	pod := net.JoinHostPort(gwi.readyPods()[0].Status.PodIP, "80")
	for _, address := range []string{gwi.awaitBalancer(), gwi.address(), pod} {
		contains(t, inPeer("run", "curl", "--silent", "--max-time", "5", "http://"+address), "ok")
	}
	const peersAPIService = "10.97.0.1:443"
	wait.For(t, func() error {
		connection, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", peersAPIService)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}
