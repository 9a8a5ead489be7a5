//go:build envoy

package envoy_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/test/wait"
)

// BenchmarkInstructions counts with callgrind what Envoy's workers execute for one GET, which is the same on a busy machine.
func BenchmarkInstructions(b *testing.B) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") }))
	defer backend.Close()

	ours := countInstructions(b, func(r *rig) {
		route := `{kind: HTTPRoute, metadata: {name: r}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: [$BACKEND]}]}}`
		r.startOperator(snapshotOf(r.clusterAt(backend.Listener, plainGateway+route)))
		r.startProxy()
	})
	minimal := countInstructions(b, func(r *rig) {
		var pod corev1.Pod
		must(0, yaml.Unmarshal(must(os.ReadFile("../e2e/testdata/minimal-envoy.yaml")), &pod))
		args := pod.Spec.Containers[0].Args
		args[len(args)-1] = strings.NewReplacer(
			"BACKEND_IP, port_value: 8080", fmt.Sprint("127.0.0.1, port_value: ", backend.Listener.Addr().(*net.TCPAddr).Port),
			"0.0.0.0, port_value: 8080", fmt.Sprint("127.0.0.1, port_value: ", r.port),
		).Replace(args[len(args)-1])
		r.startEnvoy(&logBuffer{}, args)
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, "instructions")
	b.ReportMetric(minimal, "baseline-instructions")
}

func countInstructions(b *testing.B, start func(*rig)) float64 {
	const requests = 1000
	r := newRig(b)
	dumps := b.TempDir()
	r.launcher = []string{"valgrind", "--tool=callgrind", "--instr-atstart=no", "--separate-threads=yes", "--callgrind-out-file=" + dumps + "/out"}
	start(r)
	wait.For(b, func() error { return wait.That(r.get(r.port, "/") == "200 ok", "Envoy does not serve yet") })
	control := func(flag string) {
		if out, err := exec.CommandContext(b.Context(), "callgrind_control", flag, fmt.Sprint(r.envoyPID)).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	send := func(count int) {
		for range count {
			if got := r.get(r.port, "/"); got != "200 ok" {
				b.Fatal(got)
			}
		}
	}
	control("--instr=on")
	send(100)
	control("--zero")
	send(requests)
	control("--dump")

	// One connection stays on one worker, which is therefore the busiest thread.
	var busiest float64
	for _, dump := range must(filepath.Glob(dumps + "/out.*")) {
		if total := regexp.MustCompile(`(?m)^totals: (\d+)`).FindSubmatch(must(os.ReadFile(dump))); total != nil {
			busiest = max(busiest, must(strconv.ParseFloat(string(total[1]), 64)))
		}
	}
	return busiest / requests
}
