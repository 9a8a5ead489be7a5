# Prometheus alert rules for the proxies' traffic. They expect the labels job, namespace and gateway from podmonitor.yaml.
groups:
  - name: gatehouse-traffic
    rules:
      - alert: GatehouseRouteFails
        expr: >-
          sum by (namespace, gateway, route) (rate(envoy_gatehouse_responses_total{job="gatehouse-proxies",status_class="5xx"}[5m]))
          / sum by (namespace, gateway, route) (rate(envoy_gatehouse_responses_total{job="gatehouse-proxies"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: More than 5% of a rule's responses are server errors.
          description: Run `kubectl gatehouse logs {{ $labels.gateway }} -n {{ $labels.namespace }} --route {{ $labels.route }} --status 5xx`.
      - alert: GatehouseBackendHasNoEndpoint
        expr: sum by (namespace, gateway, envoy_cluster_name) (rate(envoy_cluster_upstream_cx_none_healthy{job="gatehouse-proxies"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Requests fail because a backend has no ready endpoint. The status of its routes says why.
      - alert: GatehouseRouteIsSlow
        expr: >-
          histogram_quantile(0.5, sum by (namespace, gateway, envoy_route, le)
          (rate(envoy_vhost_route_upstream_rq_time_bucket{job="gatehouse-proxies"}[5m]))) > 5000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Half of a rule's responses take more than 5 seconds. Silence this for rules that stream.
      - alert: GatehouseProxyIsDown
        expr: up{job="gatehouse-proxies"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A proxy does not answer Prometheus. `kubectl gatehouse status` shows its instance.
