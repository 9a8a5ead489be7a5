//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

func envoyStat(t testing.TB, pod corev1.Pod, series string) float64 {
	t.Helper()
	_, stats, err := fetch("http://" + pod.Status.PodIP + ":19001/stats/prometheus")
	check(t, err)
	value := seriesIn(stats, series)
	if value < 0 {
		t.Fatalf("pod %s has no series %s", pod.Name, series)
	}
	return value
}

// updatesSeen counts the updates that Envoy was given, accepted or not.
func updatesSeen(t testing.TB, pod corev1.Pod) float64 {
	t.Helper()
	return envoyStat(t, pod, "envoy_listener_manager_lds_update_success{}") +
		envoyStat(t, pod, routeStat("update_success")) +
		envoyStat(t, pod, routeStat("update_rejected"))
}

func routeStat(name string) string {
	return `envoy_http_rds_` + name + `{envoy_rds_route_config="port-80",envoy_http_conn_manager_prefix="traffic_port-80"}`
}

func TestLiveUpdates(t *testing.T) {
	defaultOperator.deploy(t)

	parallel(t, "after kubectl wait the very next request has the new message", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(3, "first")
		other := ns.createInstance("bystander", spec{Message: new("new")})
		other.awaitReady()
		// A configuration causes one more sync once a proxy has survived it. Only a changed one shows that, by being saved.
		other.setMessage("unmoved")
		other.awaitCurrentConfigSaved()
		other.forceSync()
		otherSyncs := func() int { return operatorLog.count(`key="` + ns.name + `/bystander"`) }
		updates := updatesSeen(t, other.readyPods()[0])
		expectNoRestart := gwi.watchRestarts()
		held := must(new(net.Dialer).DialContext(ctx, "tcp", gwi.address()))(t)
		defer held.Close()
		responses := bufio.NewReader(held)

		// The bystander's own last syncs can be logged late. Syncs that the changes cause would never leave ten in a row without one.
		syncs := otherSyncs()
		for i, undisturbed := 0, 0; undisturbed < 10; i++ {
			undisturbed++
			if i == 30 {
				t.Fatal("the changes of one instance keep causing syncs of another")
			}
			message := fmt.Sprint("change ", i)
			ns.apply(manifest("gw", fmt.Sprintf("{replicas: 3, message: %q}", message)))
			ns.kubectl("wait", "--for=condition=Ready", "gwi/gw")
			check(t, gwi.allPodsServe(message))

			must(io.WriteString(held, "GET / HTTP/1.1\r\nHost: held\r\n\r\n"))(t)
			response, err := http.ReadResponse(responses, nil)
			check(t, err)
			if body := string(must(io.ReadAll(response.Body))(t)); body != message || response.Close {
				t.Fatalf("the held connection got %q, closing: %v", body, response.Close)
			}
			response.Body.Close()
			if now := otherSyncs(); now != syncs {
				syncs = now
				undisturbed = 0
			}
		}
		contains(t, gwi.condition("Programmed").Message, "3 of 3")
		expectNoRestart()
		if now := updatesSeen(t, other.readyPods()[0]); now != updates {
			t.Errorf("another instance had %v updates", now-updates)
		}
	})

	parallel(t, "a proxy that has not acknowledged keeps Programmed False, and delays no other proxy", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(2, "old")
		pods := gwi.readyPods()
		thaw := freeze(t, pods[0], "agent")
		gwi.setMessage("new")
		wait.For(t, func() error {
			c := gwi.condition("Programmed")
			return wait.That(c.Status == "False" && c.ObservedGeneration == 2 && strings.Contains(c.Message, "1 of 2"), "Programmed is %+v", c)
		})
		gwi.await("Ready", "False", "Pending")
		check(t, checkMessage(pods[0].Status.PodIP+":80", "old"))
		check(t, checkMessage(pods[1].Status.PodIP+":80", "new"))
		thaw()
		gwi.awaitReady()
		check(t, gwi.allPodsServe("new"))
	})

	parallel(t, "a message is served byte for byte", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(1, "first")
		for _, message := range []string{
			"", strings.Repeat("x", 4097), strings.Repeat("y", 65536), strings.Repeat("🙂", 16384),
			"50%off %REQ(:path)% %% $(POD_NAME) ${X} \"double\" 'single' \\n\n\r\n\t🙂 \x00 </b> trailing  \n",
		} {
			gwi.setMessage(message)
			gwi.awaitReady()
			check(t, gwi.allPodsServe(message))
		}
		gwi.patch(`{"spec":{"message":null}}`)
		gwi.awaitReady()
		if status, body, err := fetch("http://" + gwi.address()); status != http.StatusNotFound || body != "" {
			t.Errorf("with no message: %d %q %v", status, body, err)
		}
	})

	parallel(t, "the pod exposes traffic, readiness and metrics, and nothing else", func(t *testing.T, ns *namespace) {
		gwi := ns.startInstance(1, "closed")
		pod := gwi.readyPods()[0]
		expectNoRestart := gwi.watchRestarts()
		if ports := listeningPorts(t, pod, "envoy"); !slices.Equal(ports, []uint64{80, 19001, 19002}) {
			t.Errorf("the pod listens on %v", ports)
		}
		for _, port := range []string{":19001", ":19002"} {
			for _, path := range []string{
				"/quitquitquit", "/healthcheck/fail", "/drain_listeners", "/config_dump", "/stats", "/logging", "/",
				"/stats/prometheus/../../quitquitquit", "/stats/prometheus/%2e%2e/%2e%2e/quitquitquit", "//quitquitquit",
			} {
				for _, method := range []string{http.MethodGet, http.MethodPost} {
					if status, body, err := request(freshClient, method, "http://"+pod.Status.PodIP+port+path, 0); status != http.StatusNotFound {
						t.Errorf("%s %s%s: %d %.80q %v", method, port, path, status, body, err)
					}
				}
			}
		}
		// The preStop endpoint only waits, and returns by itself if the pod is not terminating.
		for _, path := range []string{":19002/drained", ":19001/ready", ":19001/stats/prometheus"} {
			if status, _, err := fetch("http://" + pod.Status.PodIP + path); status != http.StatusOK {
				t.Errorf("%s: %d %v", path, status, err)
			}
		}
		check(t, gwi.allPodsServe("closed"))
		expectNoRestart()

		_, _, err := fetch("http://" + gwi.address() + "/logged?token=secret")
		check(t, err)
		wait.For(t, func() error {
			for line := range strings.Lines(ns.kubectl("logs", pod.Name, "-c", "envoy")) {
				var entry struct {
					Path   string
					Status int
				}
				if json.Unmarshal([]byte(line), &entry) == nil && entry.Path == "/logged" && entry.Status == http.StatusOK {
					return nil
				}
			}
			return fmt.Errorf("no JSON access log of /logged")
		})
	})
}

func listeningPorts(t testing.TB, pod corev1.Pod, container string) (ports []uint64) {
	t.Helper()
	for _, table := range []string{"tcp", "tcp6"} {
		sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", processOf(t, pod, container), table))
		for line := range strings.Lines(string(sockets)) {
			if fields := strings.Fields(line); fields[3] == "0A" {
				_, port, _ := strings.Cut(fields[1], ":")
				ports = append(ports, must(strconv.ParseUint(port, 16, 16))(t))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
