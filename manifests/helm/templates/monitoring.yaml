{{- $labels := include "gatehouse.labels" . | fromJson }}
{{- with .Values.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: gatehouse
  namespace: {{ quote $.Release.Namespace }}
  labels: {{ merge dict (default dict .labels) $labels | toJson }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: gatehouse}
  endpoints:
    - port: metrics
      interval: {{ default "30s" .interval | quote }}
{{- end }}
{{- end }}
{{- with .Values.podMonitor }}
{{- if .enabled }}
{{- $monitor := $.Files.Get "files/podmonitor.yaml" | fromYaml }}
{{- $_ := set $monitor.metadata "namespace" $.Release.Namespace }}
{{- $_ := set $monitor.metadata "labels" (merge dict (default dict .labels) $labels) }}
{{- $_ := set (first $monitor.spec.podMetricsEndpoints) "interval" (default "30s" .interval) }}
{{- with $.Values.namespaces }}{{ $_ := set $monitor.spec "namespaceSelector" (dict "matchNames" .) }}{{ end }}
---
{{ toYaml $monitor }}
{{- end }}
{{- end }}
