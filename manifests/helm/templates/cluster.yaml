{{- /* The CRDs are templates because Helm does not upgrade the files in crds/. */ -}}
{{- if .Values.clusterResources }}
{{- range $path, $_ := .Files.Glob "files/cluster/*.yaml" }}
---
{{ $.Files.Get $path | trimPrefix "---\n" }}
{{- end }}
{{- if .Values.routeRoles }}
---
{{ .Files.Get "files/route-roles.yaml" }}
{{- end }}
{{- end }}
