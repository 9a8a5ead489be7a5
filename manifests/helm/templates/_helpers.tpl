{{- /* gatehouse.labels gives, as JSON, the labels that Helm recommends and the user's common ones. */ -}}
{{- define "gatehouse.labels" }}
{{- $labels := dict "app.kubernetes.io/instance" .Release.Name "app.kubernetes.io/managed-by" .Release.Service
  "app.kubernetes.io/version" (.Chart.AppVersion | replace "+" "_" | trunc 63 | trimAll "-_.")
  "helm.sh/chart" (print .Chart.Name "-" .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-_.") }}
{{- merge $labels (default dict .Values.commonLabels) | toJson }}
{{- end }}
