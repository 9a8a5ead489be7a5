# Scrapes the proxies of all instances, and adds the labels that the traffic alerts and the traffic dashboard expect.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: gatehouse-proxies
  namespace: gatehouse-system
spec:
  namespaceSelector: {any: true}
  selector:
    matchExpressions: [{key: gatehouse.dev/instance-uid, operator: Exists}]
  podMetricsEndpoints:
    - port: metrics
      path: /stats/prometheus
      # Envoy has about 100 series for each backend, most of which stay 0.
      params: {usedonly: [""]}
      relabelings:
        - {action: replace, targetLabel: job, replacement: gatehouse-proxies}
        - {action: replace, targetLabel: gateway, sourceLabels: [__meta_kubernetes_pod_label_gatehouse_dev_instance]}
