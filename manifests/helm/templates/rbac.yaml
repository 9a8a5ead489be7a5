{{- define "gatehouse.grant" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata: {{ set .metadata "labels" .labels | toJson }}
rules: {{ toJson .rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata: {{ set .metadata "labels" .labels | toJson }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ quote .metadata.name }}}
subjects:
  - {kind: ServiceAccount, name: gatehouse, namespace: {{ quote .to }}}
{{- end }}

{{- $to := .Release.Namespace }}
{{- $labels := include "gatehouse.labels" . | fromJson }}
{{- $name := hasPrefix "gatehouse" .Release.Name | ternary .Release.Name (print "gatehouse-" .Release.Name) }}
{{- $rules := (.Files.Get "files/role.yaml" | fromYaml).rules }}
{{- range .Values.namespaces }}
{{- template "gatehouse.grant" dict "kind" "Role" "metadata" (dict "name" "gatehouse" "namespace" .) "rules" $rules "to" $to "labels" $labels }}
{{- else }}
{{- template "gatehouse.grant" dict "kind" "ClusterRole" "metadata" (dict "name" $name) "rules" $rules "to" $to "labels" $labels }}
{{- end }}

{{- $rules = (.Files.Get "files/classes.yaml" | splitList "\n---\n" | first | fromYaml).rules }}
{{- with .Values.gatewayClass }}
{{- $_ := set (first $rules) "resourceNames" (list .) }}
{{- else }}
{{- $rules = rest $rules }}
{{- end }}
{{- template "gatehouse.grant" dict "kind" "ClusterRole" "metadata" (dict "name" (print $name "-classes")) "rules" $rules "to" $to "labels" $labels }}
