{{- /* This template renders the objects of manifests/operator, and applies the values to the Deployment. */ -}}
{{- $v := .Values }}
{{- if ne (empty $v.dns.server) (empty $v.dns.zone) }}{{ fail "dns.server and dns.zone go together" }}{{ end }}

{{- $args := list (print "--log-format=" $v.logFormat) }}
{{- range list (list "namespaces" (join "," $v.namespaces)) (list "controller-name" $v.controllerName) (list "envoy-image" $v.envoyImage)
  (list "gateway-service-type" $v.gatewayServiceType) (list "proxy-update-interval" $v.proxyUpdateInterval)
  (list "allowed-external-names" (join "," $v.allowedExternalNames))
  (list "dns-key-file" (and $v.dns.server "/etc/gatehouse-dns/key")) (list "dns-server" $v.dns.server) (list "dns-zone" $v.dns.zone) }}
  {{- if last . }}{{ $args = append $args (print "--" (first .) "=" (last .)) }}{{ end }}
{{- end }}
{{- if ne $v.gatewayClass "gatehouse" }}{{ $args = append $args (print "--gateway-class=" $v.gatewayClass) }}{{ end }}

{{- range $path, $_ := .Files.Glob "files/operator/*.yaml" }}
{{- range $.Files.Get $path | splitList "\n---\n" }}
  {{- $object := fromYaml . }}
  {{- $_ := set $object.metadata "namespace" $.Release.Namespace }}
  {{- range $object.subjects }}{{ $_ := set . "namespace" $.Release.Namespace }}{{ end }}
  {{- if eq $object.kind "Deployment" }}
    {{- $pod := $object.spec.template.spec }}
    {{- $container := first $pod.containers }}
    {{- $_ := set $object.spec "replicas" $v.replicas }}
    {{- $_ := set $container "image" (print $v.image.repository ":" (default $.Chart.AppVersion $v.image.tag)) }}
    {{- $_ := set $container "args" (concat $args $v.extraArgs) }}
    {{- $_ := set $container "resources" $v.resources }}
    {{- range $field, $value := pick $v "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
      {{- if $value }}{{ $_ := set $pod $field $value }}{{ end }}
    {{- end }}
    {{- if $v.dns.server }}
      {{- $_ := set $container "volumeMounts" (list (dict "name" "dns-key" "mountPath" "/etc/gatehouse-dns" "readOnly" true)) }}
      {{- $_ := set $pod "volumes" (list (dict "name" "dns-key" "secret" (dict "secretName" $v.dns.keySecret))) }}
    {{- end }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
