# Prometheus alert rules. They expect the labels job and namespace from scraping the Service gatehouse-metrics.
groups:
  - name: gatehouse
    rules:
      - alert: GatehouseHasNoLeader
        expr: sum by (namespace) (gatehouse_leader{job="gatehouse-metrics"}) == 0 or absent(gatehouse_leader{job="gatehouse-metrics"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The operator has no leader. Proxies keep serving, but no change is applied.
      - alert: GatehouseSyncsFail
        expr: sum by (namespace, controller) (rate(gatehouse_syncs_total{job="gatehouse-metrics",result="error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Syncs keep failing. The instances' conditions and the leader's log give the cause.
      - alert: GatehouseQueueIsStuck
        expr: max by (namespace, name) (workqueue_longest_running_processor_seconds{job="gatehouse-metrics"}) > 30 or max by (namespace, name) (workqueue_depth{job="gatehouse-metrics"}) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A work queue is backed up. Check the API server's latency, --workers and --kube-api-qps.
      - alert: GatehouseConfigurationRejected
        expr: sum by (namespace) (increase(gatehouse_xds_rejections_total{job="gatehouse-metrics"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Envoy rejected an update. An instance has Programmed=False with Envoy's reason.
      - alert: GatehouseAcknowledgementsAreSlow
        expr: histogram_quantile(0.99, sum by (namespace, le) (rate(gatehouse_xds_acknowledgement_seconds_bucket{job="gatehouse-metrics"}[5m]))) > 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Proxies take seconds to acknowledge a change. The proxies or the operator may be short of CPU.
