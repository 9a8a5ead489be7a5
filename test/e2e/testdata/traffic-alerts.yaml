# For `promtool test rules`: each alert is silent for healthy traffic, and fires for unhealthy traffic.
rule_files: [../../../manifests/monitoring/traffic-alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'envoy_gatehouse_responses_total{job="gatehouse-proxies",namespace="healthy",status_class="2xx"}', values: 0+100x30}
      - {series: 'envoy_gatehouse_responses_total{job="gatehouse-proxies",namespace="healthy",status_class="5xx"}', values: 0+1x30}
      - {series: 'envoy_gatehouse_responses_total{job="gatehouse-proxies",namespace="sick",status_class="5xx"}', values: 0+1x30}
      - {series: 'envoy_cluster_upstream_cx_none_healthy{job="gatehouse-proxies",namespace="healthy"}', values: 3x30}
      - {series: 'envoy_cluster_upstream_cx_none_healthy{job="gatehouse-proxies",namespace="sick"}', values: 0+1x30}
      - {series: 'envoy_vhost_route_upstream_rq_time_bucket{job="gatehouse-proxies",namespace="healthy",le="100"}', values: 0+5x30}
      - {series: 'envoy_vhost_route_upstream_rq_time_bucket{job="gatehouse-proxies",namespace="healthy",le="+Inf"}', values: 0+5x30}
      - {series: 'envoy_vhost_route_upstream_rq_time_bucket{job="gatehouse-proxies",namespace="sick",le="30000"}', values: 0+5x30}
      - {series: 'envoy_vhost_route_upstream_rq_time_bucket{job="gatehouse-proxies",namespace="sick",le="+Inf"}', values: 0+5x30}
      - {series: 'up{job="gatehouse-proxies",namespace="healthy"}', values: 1x30}
      - {series: 'up{job="gatehouse-proxies",namespace="sick"}', values: 0x30}
    promql_expr_test:
      - expr: count by (namespace, alertstate) (ALERTS)
        eval_time: 25m
        exp_samples:
          - {labels: '{namespace="sick",alertstate="firing"}', value: 4}
