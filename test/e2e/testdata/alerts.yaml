# For `promtool test rules`: each alert is silent for a healthy operator, and fires for an unhealthy one.
rule_files: [../../../manifests/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'gatehouse_leader{job="gatehouse-metrics",namespace="healthy"}', values: 1x30}
      - {series: 'gatehouse_leader{job="gatehouse-metrics",namespace="sick"}', values: 0x30}
      - {series: 'gatehouse_syncs_total{job="gatehouse-metrics",namespace="healthy",result="error"}', values: 3x30}
      - {series: 'gatehouse_syncs_total{job="gatehouse-metrics",namespace="sick",result="error"}', values: 0+2x30}
      - {series: 'workqueue_depth{job="gatehouse-metrics",namespace="healthy"}', values: 2x30}
      - {series: 'workqueue_depth{job="gatehouse-metrics",namespace="sick"}', values: 500x30}
      - {series: 'gatehouse_xds_rejections_total{job="gatehouse-metrics",namespace="healthy"}', values: 0x30}
      - {series: 'gatehouse_xds_rejections_total{job="gatehouse-metrics",namespace="sick"}', values: 0x20 1x10}
      - {series: 'gatehouse_xds_acknowledgement_seconds_bucket{job="gatehouse-metrics",namespace="healthy",le="1"}', values: 0+5x30}
      - {series: 'gatehouse_xds_acknowledgement_seconds_bucket{job="gatehouse-metrics",namespace="healthy",le="+Inf"}', values: 0+5x30}
      - {series: 'gatehouse_xds_acknowledgement_seconds_bucket{job="gatehouse-metrics",namespace="sick",le="8"}', values: 0+5x30}
      - {series: 'gatehouse_xds_acknowledgement_seconds_bucket{job="gatehouse-metrics",namespace="sick",le="+Inf"}', values: 0+5x30}
    promql_expr_test:
      - expr: count by (namespace, alertstate) (ALERTS)
        eval_time: 25m
        exp_samples:
          - {labels: '{namespace="sick",alertstate="firing"}', value: 5}
