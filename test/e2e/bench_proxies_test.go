//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/wait"
)

// simulateProxy acts as one proxy until the context ends, and subscribes to Envoy clusters and listeners. It dials like an agent
// that has had no operator for a while: every 1 to 2 s, with up to 8 attempts, since the standby refuses connections.
func simulateProxy(ctx context.Context, address string, config *tls.Config, node string) {
	dial := func(ctx context.Context, address string) (conn net.Conn, err error) {
		for range 8 {
			conn, err = (&net.Dialer{Timeout: 2 * time.Second}).DialContext(ctx, "tcp", address)
			if !errors.Is(err, syscall.ECONNREFUSED) {
				break
			}
		}
		return conn, err
	}
	session := func() error {
		conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithContextDialer(dial),
			grpc.WithTransportCredentials(credentials.NewTLS(config)), grpc.WithAuthority(config.ServerName))
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		stream, err := discoveryv3.NewAggregatedDiscoveryServiceClient(conn).DeltaAggregatedResources(ctx)
		for _, typeURL := range []string{clusterType, "type.googleapis.com/envoy.config.listener.v3.Listener"} {
			if err == nil {
				err = stream.Send(&discoveryv3.DeltaDiscoveryRequest{Node: &corev3.Node{Id: node}, TypeUrl: typeURL})
			}
		}
		for err == nil {
			var response *discoveryv3.DeltaDiscoveryResponse
			response, err = stream.Recv()
			if err == nil {
				err = stream.Send(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: response.GetTypeUrl(), ResponseNonce: response.GetNonce()})
			}
		}
		return err
	}
	for ctx.Err() == nil {
		_ = session()
		time.Sleep(time.Second + rand.N(time.Second))
	}
}

func BenchmarkReconnect(b *testing.B) {
	const gateways, proxies = 100, 2000
	resetBenchmark(b)
	benchmarkOperator.deploy(b)
	ns := newNamespace(b)
	var configs []*tls.Config
	for i := range gateways {
		data := ns.createIdleInstance(fmt.Sprint("gw-", i)).secret().Data
		configs = append(configs, must(pki.Credentials{Certificate: data["tls.crt"], Key: data["tls.key"], Bundle: data["ca.crt"]}.ClientConfig())(b))
	}
	address := must(kube.CoreV1().Services(operatorNamespace).Get(ctx, "gatehouse-xds", metav1.GetOptions{}))(b).Spec.ClusterIP + ":18000"
	leader, standby := leaderAndStandby(b)

	running, cancel := context.WithTimeout(ctx, 5*time.Minute)
	var all sync.WaitGroup
	defer all.Wait()
	defer cancel()
	start := time.Now()
	for i := range proxies {
		all.Go(func() { simulateProxy(running, address, configs[i%gateways], fmt.Sprint("proxy-", i)) })
	}
	connected := func(operator corev1.Pod) {
		wait.For(b, func() error {
			n := metric(operator, "gatehouse_xds_connected_proxies")
			return wait.That(n >= proxies, "%v are connected", n)
		})
	}
	connected(leader)
	b.ReportMetric(time.Since(start).Seconds(), "baseline-first-connect-s")

	signal(b, leader, "gatehouse", syscall.SIGKILL)
	wait.For(b, func() error {
		for _, pod := range []corev1.Pod{standby, leader} { // the killed one restarts, and may win
			if metric(pod, "gatehouse_leader") == 1 {
				leader = pod
				return nil
			}
		}
		return errors.New("no replica is the leader")
	})
	start = time.Now()
	connected(leader)
	b.ReportMetric(time.Since(start).Seconds(), "reconnect-s")
	b.ReportMetric(figures.MiB(b, processOf(b, *must(kube.CoreV1().Pods(operatorNamespace).Get(ctx, leader.Name, metav1.GetOptions{}))(b),
		"gatehouse"), "VmHWM"), "peak-MiB")
}

// BenchmarkThroughput alternates between a proxy pod and the same Envoy on a hand-written configuration, with one backend.
func BenchmarkThroughput(b *testing.B) {
	bench := newRouteBenchmark(b, 1)
	check(b, errors.Join(bench.addService(0), bench.addRoute(0)))
	bench.ns.apply(strings.ReplaceAll(string(must(os.ReadFile("testdata/minimal-envoy.yaml"))(b)), "BACKEND_IP", bench.backend))
	bench.ns.kubectl("wait", "--for=condition=Ready", "pod/minimal")
	ips := map[string]string{"gatehouse": bench.proxy.Status.PodIP + ":80",
		"baseline": bench.ns.kubectl("get", "pod/minimal", "-o", "jsonpath={.status.podIP}") + ":8080"}
	rates := map[string][]float64{}
	// The runs are short and alternate in order, because the machine's own speed drifts by more than the difference.
	const turns = 121
	for turn := range turns {
		for _, name := range [][]string{{"gatehouse", "baseline"}, {"baseline", "gatehouse"}}[turn%2] {
			awaitPost(b, "200", ips[name], "/r0")
			report := run(b, "wrk", "--threads=1", "--connections=32", "--duration=1s", "http://"+ips[name]+"/r0")
			if strings.Contains(report, "Non-2xx") || strings.Contains(report, "Socket errors") {
				b.Fatal(report)
			}
			rates[name] = append(rates[name], must(strconv.ParseFloat(regexp.MustCompile(`Requests/sec:\s+(\S+)`).FindStringSubmatch(report)[1], 64))(b))
		}
		rates["ratio"] = append(rates["ratio"], rates["gatehouse"][turn]/rates["baseline"][turn])
	}
	for name, samples := range rates {
		slices.Sort(samples)
		b.ReportMetric(samples[len(samples)/2], name+"-of-requests/s")
	}
	// These ranks bound a 95% confidence interval for the median.
	margin := int(math.Sqrt(turns))
	b.ReportMetric(rates["ratio"][turns/2-margin], "ratio-at-least")
	b.ReportMetric(rates["ratio"][turns/2+margin], "ratio-at-most")
}
