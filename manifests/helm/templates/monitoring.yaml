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
