{{- if and .Values.clusterResources (not .Values.namespaces) (ne .Values.webhook "off") }}
---
{{ .Files.Get "files/webhook.yaml" | replace "namespace: gatehouse-system" (print "namespace: " (quote .Release.Namespace)) }}
{{- end }}
