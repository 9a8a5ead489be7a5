package plugin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	prometheusmodel "github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	responsesMetric = "envoy_gatehouse_responses_total"
	latencyMetric   = "envoy_vhost_route_upstream_rq_time"
	scrapeTimeout   = 5 * time.Second
)

// A scrape holds the counters of one pod.
type scrape struct {
	at        time.Time
	responses map[responseKey]float64
	// latencies counts the responses of backends up to each bound.
	latencies map[latencyKey]float64
}

type responseKey struct{ route, class string }

// A latencyKey has the route as metric labels spell it.
type latencyKey struct {
	route        string
	milliseconds float64
}

// routeTraffic is one row of `top`. The latencies are those of the backends, in milliseconds, and nil if none has answered.
type routeTraffic struct {
	Route              string   `json:"route"`
	Rate               float64  `json:"requestsPerSecond"`
	ClientErrorPercent float64  `json:"clientErrorPercent"`
	ServerErrorPercent float64  `json:"serverErrorPercent"`
	P50                *float64 `json:"p50Milliseconds,omitempty"`
	P99                *float64 `json:"p99Milliseconds,omitempty"`
}

// scrapePods returns the scrapes by pod name. It fails only if no pod answers.
func (p *plugin) scrapePods(ctx context.Context, c *clusterClient, instance *v1alpha1.GatewayInstance) (map[string]scrape, error) {
	pods, err := c.listPods(ctx, instance)
	if err != nil {
		return nil, err
	}
	scrapes := map[string]scrape{}
	var failures []error
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodRunning {
			continue
		}
		if result, err := c.scrapePod(ctx, pod); err == nil {
			scrapes[pod.Name] = result
		} else {
			failures = append(failures, fmt.Errorf("reading the metrics of pod %s, which requires the pods/proxy permission: %w", pod.Name, err))
		}
	}
	if len(scrapes) == 0 {
		return nil, cmp.Or(append(failures, fmt.Errorf("GatewayInstance %s has no running pod", instance.Name))...)
	}
	for _, failure := range failures {
		p.printNotice("Left out: %v", failure)
	}
	return scrapes, nil
}

func (c *clusterClient) scrapePod(ctx context.Context, pod corev1.Pod) (scrape, error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	query := map[string]string{"usedonly": "", "filter": `^gatehouse\.responses|\.route\..*\.upstream_rq_time$`}
	text, err := c.kube.CoreV1().Pods(pod.Namespace).ProxyGet("", pod.Name, strconv.Itoa(proxypod.ProbePort), envoy.MetricsPath, query).DoRaw(ctx)
	if err != nil {
		return scrape{}, err
	}
	parser := expfmt.NewTextParser(prometheusmodel.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	result := scrape{at: time.Now(), responses: map[responseKey]float64{}, latencies: map[latencyKey]float64{}}
	for _, metric := range families[responsesMetric].GetMetric() {
		result.responses[responseKey{route: routeOfRule(labelOf(metric, "route")), class: labelOf(metric, "status_class")}] += metric.GetCounter().GetValue()
	}
	for _, metric := range families[latencyMetric].GetMetric() {
		for _, bucket := range metric.GetHistogram().GetBucket() {
			key := latencyKey{route: routeOfRule(labelOf(metric, "envoy_route")), milliseconds: bucket.GetUpperBound()}
			result.latencies[key] += float64(bucket.GetCumulativeCount()) + bucket.GetCumulativeCountFloat()
		}
	}
	return result, err
}

func labelOf(metric *dto.Metric, name string) string {
	for _, label := range metric.GetLabel() {
		if label.GetName() == name {
			return label.GetValue()
		}
	}
	return ""
}

// routeOfRule cuts KIND/NAMESPACE/NAME/RULE short. Any other name stands for the requests that no route takes.
func routeOfRule(rule string) string {
	parts := strings.Split(rule, "/")
	if len(parts) < 3 {
		return "(no route)"
	}
	return strings.Join(parts[:3], "/")
}

// increase takes a counter that has fallen to have started again.
func increase(before, after float64) float64 {
	if after < before {
		return after
	}
	return after - before
}

// trafficBetween returns the routes that had requests, busiest first. It leaves out the pods that have only one scrape.
func trafficBetween(before, after map[string]scrape) []routeTraffic {
	rates := map[responseKey]float64{}
	totals := map[string]float64{}
	latencies := map[string]map[float64]float64{}
	for pod, last := range after {
		first, found := before[pod]
		if !found {
			continue
		}
		for key, count := range last.responses {
			rate := increase(first.responses[key], count) / last.at.Sub(first.at).Seconds()
			rates[key] += rate
			totals[key.route] += rate
		}
		for key, count := range last.latencies {
			if latencies[key.route] == nil {
				latencies[key.route] = map[float64]float64{}
			}
			latencies[key.route][key.milliseconds] += increase(first.latencies[key], count)
		}
	}
	rows := []routeTraffic{}
	for route, total := range totals {
		if total == 0 {
			continue
		}
		buckets := latencies[strings.ReplaceAll(route, ".", "_")]
		rows = append(rows, routeTraffic{
			Route:              route,
			Rate:               total,
			ClientErrorPercent: 100 * rates[responseKey{route: route, class: "4xx"}] / total,
			ServerErrorPercent: 100 * rates[responseKey{route: route, class: "5xx"}] / total,
			P50:                quantile(0.5, buckets),
			P99:                quantile(0.99, buckets),
		})
	}
	slices.SortFunc(rows, func(a, b routeTraffic) int {
		return cmp.Or(cmp.Compare(b.Rate, a.Rate), strings.Compare(a.Route, b.Route))
	})
	return rows
}

// quantile interpolates within a bucket, as Prometheus does. The buckets are cumulative counts by upper bound.
func quantile(q float64, buckets map[float64]float64) *float64 {
	rank := q * buckets[math.Inf(1)]
	if rank == 0 {
		return nil
	}
	var lower, below float64
	for _, upper := range slices.Sorted(maps.Keys(buckets)) {
		if math.IsInf(upper, 1) {
			break
		}
		if buckets[upper] >= rank {
			return new(lower + (upper-lower)*(rank-below)/(buckets[upper]-below))
		}
		lower = upper
		below = buckets[upper]
	}
	return &lower
}
