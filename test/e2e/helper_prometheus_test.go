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
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/test/wait"
)

const (
	monitoring        = root + "/manifests/monitoring/"
	prometheusAddress = "127.0.0.1:19090"
)

type prometheus struct{ t *testing.T }

// startPrometheus has a real Prometheus scrape the operator's pods, with our alert rules loaded.
func startPrometheus(t *testing.T, leader, standby corev1.Pod) prometheus {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/config.yaml", fmt.Appendf(nil, `
global: {scrape_interval: 1s}
rule_files: [%s]
scrape_configs:
  - job_name: gatehouse-metrics
    static_configs: [{targets: ["%s:8080", "%s:8080"], labels: {namespace: %s}}]
`, must(filepath.Abs(monitoring+"alerts.yaml"))(t), leader.Status.PodIP, standby.Status.PodIP, operatorNamespace), 0o600))
	run(t, "promtool", "check", "config", dir+"/config.yaml")
	run(t, "promtool", "test", "rules", "testdata/alerts.yaml")

	command := exec.CommandContext(ctx, "prometheus", "--config.file="+dir+"/config.yaml", "--storage.tsdb.path="+dir,
		"--web.listen-address="+prometheusAddress)
	check(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return prometheus{t}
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
	check(p.t, json.Unmarshal(must(os.ReadFile(monitoring+"dashboard.json"))(p.t), &dashboard))
	var alerts struct {
		Groups []struct{ Rules []struct{ Expr string } }
	}
	check(p.t, yaml.Unmarshal(must(os.ReadFile(monitoring+"alerts.yaml"))(p.t), &alerts))

	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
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
