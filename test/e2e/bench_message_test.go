//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/test/figures"
)

// BenchmarkMessageChange times a change from the API server's reply until all of three proxies serve it. It also reports
// two baselines: the write itself, and the same polling for a message that is served already.
func BenchmarkMessageChange(b *testing.B) {
	resetBenchmark(b)
	benchmarkOperator.deploy(b)
	gwi := newNamespace(b).startInstance(3, "first")
	pods := gwi.readyPods()
	client := newClient(false, true)
	servedByAll := func(message string) time.Duration {
		start := time.Now()
		var all sync.WaitGroup
		for _, pod := range pods {
			all.Go(func() {
				for ; time.Since(start) < 10*time.Second; time.Sleep(time.Millisecond) {
					if _, body, _ := request(client, http.MethodGet, "http://"+pod.Status.PodIP, 0); body == message {
						return
					}
				}
				b.Errorf("pod %s never served %q", pod.Name, message)
			})
		}
		all.Wait()
		return time.Since(start)
	}

	var served, written, polled []time.Duration
	for i := range 500 {
		message := fmt.Sprint("change ", i)
		start := time.Now()
		gwi.setMessage(message)
		written = append(written, time.Since(start))
		served = append(served, servedByAll(message))
		gwi.awaitReady()
		polled = append(polled, servedByAll(message))
	}
	figures.Quantiles(b, "served", served)
	figures.Quantiles(b, "baseline-write", written)
	figures.Quantiles(b, "baseline-poll", polled)

	for _, container := range []string{"agent", "envoy"} {
		for _, kind := range []string{"RssAnon", "VmRSS"} {
			b.ReportMetric(figures.MiB(b, processOf(b, pods[0], container), kind), container+"-"+kind+"-MiB")
		}
	}
}
