//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/test/wait"
)

const (
	monitoring        = root + "/manifests/monitoring/"
	prometheusAddress = "127.0.0.1:19090"
)

// A prometheus has loaded one file of alert rules. The prefix selects it, and the dashboard that goes with it.
type prometheus struct {
	t      *testing.T
	prefix string
}

// startPrometheus has a real Prometheus scrape the operator's pods.
func startPrometheus(t *testing.T, leader, standby corev1.Pod) prometheus {
	return runPrometheus(t, "", fmt.Sprintf(`{job_name: gatehouse-metrics, static_configs: [{targets: ["%s:8080", "%s:8080"], labels: {namespace: %s}}]}`,
		leader.Status.PodIP, standby.Status.PodIP, operatorNamespace))
}

// monitorProxies has a real Prometheus scrape the pods of a namespace as the PodMonitor says. It stands in for the Prometheus operator.
func monitorProxies(t *testing.T, ns *namespace) prometheus {
	var monitor struct {
		Spec struct {
			Selector            metav1.LabelSelector
			PodMetricsEndpoints []struct {
				Port, Path  string
				Params      json.RawMessage
				Relabelings json.RawMessage
			}
		}
	}
	check(t, yaml.Unmarshal(must(os.ReadFile(monitoring+"podmonitor.yaml"))(t), &monitor))
	endpoint := monitor.Spec.PodMetricsEndpoints[0]
	var targets []string
	for _, pod := range must(kube.CoreV1().Pods(ns.name).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(&monitor.Spec.Selector)}))(t).Items {
		labels := map[string]string{"namespace": pod.Namespace}
		for key, value := range pod.Labels {
			labels["__meta_kubernetes_pod_label_"+regexp.MustCompile(`\W`).ReplaceAllString(key, "_")] = value
		}
		for _, container := range pod.Spec.Containers {
			for _, port := range container.Ports {
				if port.Name == endpoint.Port {
					targets = append(targets, fmt.Sprintf(`{targets: ["%s:%d"], labels: %s}`, pod.Status.PodIP, port.ContainerPort, asJSON(t, labels)))
				}
			}
		}
	}
	relabelings := strings.NewReplacer("targetLabel", "target_label", "sourceLabels", "source_labels").Replace(string(endpoint.Relabelings))
	return runPrometheus(t, "traffic-", fmt.Sprintf(`{job_name: pods, metrics_path: %s, params: %s, relabel_configs: %s, static_configs: [%s]}`,
		endpoint.Path, endpoint.Params, relabelings, strings.Join(targets, ", ")))
}

func runPrometheus(t *testing.T, prefix, scrapeConfig string) prometheus {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/config.yaml", fmt.Appendf(nil, `{global: {scrape_interval: 1s, evaluation_interval: 1s}, rule_files: [%s], scrape_configs: [%s]}`,
		must(filepath.Abs(monitoring+prefix+"alerts.yaml"))(t), scrapeConfig), 0o600))
	run(t, "promtool", "check", "config", dir+"/config.yaml")
	run(t, "promtool", "test", "rules", "testdata/"+prefix+"alerts.yaml")

	command := exec.CommandContext(ctx, "prometheus", "--config.file="+dir+"/config.yaml", "--storage.tsdb.path="+dir,
		"--web.listen-address="+prometheusAddress)
	check(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return prometheus{t: t, prefix: prefix}
}

// hasData fails if the query is not valid, or finds no series.
func (p prometheus) hasData(query string) error {
	_, body, err := fetch("http://" + prometheusAddress + "/api/v1/query?query=" + url.QueryEscape(query))
	var reply struct {
		Data struct{ Result []json.RawMessage }
	}
	return wait.That(err == nil && json.Unmarshal([]byte(body), &reply) == nil && len(reply.Data.Result) > 0, "%s gives %s (%v)", query, body, err)
}

// checkQueries expects data for every dashboard panel, and for every selector of every alert.
func (p prometheus) checkQueries() {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(p.t, json.Unmarshal(must(os.ReadFile(monitoring+p.prefix+"dashboard.json"))(p.t), &dashboard))
	var alerts struct {
		Groups []struct{ Rules []struct{ Expr string } }
	}
	check(p.t, yaml.Unmarshal(must(os.ReadFile(monitoring+p.prefix+"alerts.yaml"))(p.t), &alerts))

	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.NewReplacer("$namespace", ".+", "$gateway", ".+").Replace(target.Expr))
		}
	}
	for _, rule := range alerts.Groups[0].Rules {
		selectors := regexp.MustCompile(`\w+\{[^}]*\}`).FindAllString(rule.Expr, -1)
		if len(selectors) == 0 {
			p.t.Errorf("found no selector in %s", rule.Expr)
		}
		queries = append(queries, selectors...)
	}
	if len(dashboard.Panels) == 0 {
		p.t.Error("the dashboard has no panel")
	}
	for _, query := range queries {
		wait.For(p.t, func() error { return p.hasData(query) })
	}
}
