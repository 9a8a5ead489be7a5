package plugin

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestTop(t *testing.T) {
	s := newAPIServer(t, instanceObject("", ready), podObject("gw-a", readyPod), podObject("gw-b", readyPod), podObject("gw-new", "phase: Pending"))
	var scrapes atomic.Int64
	s.mux.HandleFunc("/api/v1/namespaces/team/pods/{name}/proxy/stats/prometheus", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("name") == "gw-b:19001" {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		n := 10 * scrapes.Add(1)
		_, _ = fmt.Fprintf(w, `# TYPE envoy_gatehouse_responses_total counter
envoy_gatehouse_responses_total{route="HTTPRoute/team/shop.v2/0",status_class="2xx"} %d
envoy_gatehouse_responses_total{route="HTTPRoute/team/shop.v2/1",status_class="5xx"} %[2]d
envoy_gatehouse_responses_total{route="HTTPRoute/team/idle/0",status_class="2xx"} 7
envoy_gatehouse_responses_total{route="message",status_class="4xx"} %[2]d
# TYPE envoy_vhost_route_upstream_rq_time histogram
envoy_vhost_route_upstream_rq_time_bucket{envoy_route="HTTPRoute/team/shop_v2/0",le="10"} 0
envoy_vhost_route_upstream_rq_time_bucket{envoy_route="HTTPRoute/team/shop_v2/0",le="20"} %[2]d
envoy_vhost_route_upstream_rq_time_bucket{envoy_route="HTTPRoute/team/shop_v2/0",le="+Inf"} %[2]d
`, 3*n, n)
	})
	result := s.run("top", "gw", "--interval=1ms", "--count=2")
	var rows []string
	for line := range strings.Lines(result.stdout) {
		if fields := strings.Fields(strings.Replace(line, "no route", "none", 1)); len(fields) > 0 {
			rows = append(rows, fields[0]+" "+strings.Join(fields[2:], " "))
		}
	}
	const table = "ROUTE 4XX 5XX P50 P99|HTTPRoute/team/shop.v2 0.0% 25.0% 15.0ms 19.9ms|(none) 100.0% 0.0% - -"
	if got := strings.Join(rows, "|"); got != table+"|"+table || !strings.Contains(result.stderr, "pod gw-b") {
		t.Errorf("got\n%s%s%s", result.stdout, result.stderr, result.err)
	}
	s.run("top", "gw", "--interval=0").wantError("--interval")
}

func TestARestartedCounterGivesNoNegativeRate(t *testing.T) {
	at := func(second int64, count float64) map[string]scrape {
		return map[string]scrape{"pod": {at: time.Unix(second, 0), responses: map[responseKey]float64{{route: "r"}: count}}}
	}
	if rows := trafficBetween(at(0, 100), at(2, 10)); len(rows) != 1 || rows[0].Rate != 5 {
		t.Errorf("got %+v", rows)
	}
}

func serverWithLogs(t *testing.T) *apiServer {
	s := newAPIServer(t, instanceObject("", ready), podObject("gw-a", readyPod), podObject("gw-b", readyPod))
	entry := func(second int, fields string) string {
		return fmt.Sprintf(`2100-01-01T00:00:0%[1]d.5Z {"time":"2100-01-01T00:00:0%[1]d.000Z",%s}`+"\n", second, fields)
	}
	logs := map[string]string{
		"gw-a": entry(1, `"status":200,"method":"GET","host":"a.test","path":"/\u001b","route":"HTTPRoute/team/shop/0","backend":null,"duration_ms":3,"flags":"-"`) +
			"2100-01-01T00:00:02Z [warning] a message of Envoy\n" + entry(3, `"status":404,"route":"message","details":"direct_response"`),
		"gw-b": entry(2, `"status":503,"route":"HTTPRoute/team/shop/0","flags":"UF,URX"`) + entry(4, `"status":500,"route":"Ingress/other/blog/0","details":"via_upstream"`),
	}
	s.mux.HandleFunc("/api/v1/namespaces/team/pods/{name}/log", func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, logs[r.PathValue("name")]) })
	return s
}

func TestLogs(t *testing.T) {
	s := serverWithLogs(t)
	const failed = "00:00:02.000 gw-b 503 HTTPRoute/team/shop/0 (UF: the connection to the backend failed, URX: every attempt failed)\n"
	s.run("logs", "gw", "--follow=false").wantOutput("00:00:01.000 gw-a 200 GET a.test/  HTTPRoute/team/shop/0 3ms\n" + failed +
		"00:00:03.000 gw-a 404 message (no route matches)\n00:00:04.000 gw-b 500 Ingress/other/blog/0 (the backend sent this status)\n")
	for _, route := range []string{"shop", "team/shop", "httproute/shop", "HTTPRoute/team/shop", "HTTPRoute/team/shop/0"} {
		s.run("logs", "gw", "--follow=false", "--route", route, "--status", "5xx,404").wantOutput(failed)
	}
	s.run("logs", "gw", "--follow=false", "--status", "404", "-o", "json").wantOutputContains(`{"pod":"gw-a","cause":"no route matches","time":`)
	s.run("logs", "gw", "--status", "50").wantError("not a status")
}

func TestFollowingLogsResumesAndFindsNewPods(t *testing.T) {
	s := serverWithLogs(t)
	s.mux.HandleFunc("/api/v1/namespaces/team/pods/gw-c/log", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintln(w, `2100-01-01T00:00:09Z {"time":"2100-01-01T00:00:09Z","status":502}`)
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	lines := 0
	s.onOutput = func() {
		switch lines++; lines {
		case 2:
			s.put(podObject("gw-c", readyPod))
		case 3:
			cancel()
		}
	}
	result := s.runUntil(ctx, "logs", "gw", "--status", "5xx")
	if result.err != "" || strings.Count(result.stdout, "\n") != 3 || !strings.HasSuffix(result.stdout, "gw-c 502\n") {
		t.Errorf("got\n%s%s", result.stdout, result.err)
	}
}
