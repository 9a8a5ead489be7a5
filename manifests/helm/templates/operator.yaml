{{- /* This template renders the objects of manifests/operator, and applies the values to the Deployment. */ -}}
{{- $v := .Values }}
{{- if ne (empty $v.dns.server) (empty $v.dns.zone) }}{{ fail "dns.server and dns.zone go together" }}{{ end }}

{{- $args := list (print "--log-format=" $v.logFormat) }}
{{- range list (list "namespaces" (join "," $v.namespaces)) (list "controller-name" $v.controllerName) (list "envoy-image" $v.envoyImage)
  (list "gateway-service-type" $v.gatewayServiceType) (list "proxy-update-interval" $v.proxyUpdateInterval)
  (list "class-rollout-interval" $v.classRolloutInterval) (list "omit-proxy-user-id" $v.omitProxyUserID)
  (list "webhook" (and (ne $v.webhook "warn") $v.webhook))
  (list "proxy-pull-secret-file" (and $v.proxyPullSecret "/etc/gatehouse-pull-secret/.dockerconfigjson"))
  (list "allowed-external-names" (join "," $v.allowedExternalNames))
  (list "dns-key-file" (and $v.dns.server "/etc/gatehouse-dns/key")) (list "dns-server" $v.dns.server) (list "dns-zone" $v.dns.zone) }}
  {{- if last . }}{{ $args = append $args (print "--" (first .) "=" (last .)) }}{{ end }}
{{- end }}
{{- if ne $v.gatewayClass "gatehouse" }}{{ $args = append $args (print "--gateway-class=" $v.gatewayClass) }}{{ end }}

{{- $mounts := list }}
{{- $volumes := list }}
{{- range list (list "dns-key" "/etc/gatehouse-dns" (and $v.dns.server $v.dns.keySecret)) (list "pull-secret" "/etc/gatehouse-pull-secret" $v.proxyPullSecret) }}
  {{- if last . }}
    {{- $mounts = append $mounts (dict "name" (first .) "mountPath" (index . 1) "readOnly" true) }}
    {{- $volumes = append $volumes (dict "name" (first .) "secret" (dict "secretName" (last .))) }}
  {{- end }}
{{- end }}

{{- range $path, $_ := .Files.Glob "files/operator/*.yaml" }}
{{- range $.Files.Get $path | splitList "\n---\n" }}
  {{- $object := fromYaml . }}
  {{- $_ := set $object.metadata "namespace" $.Release.Namespace }}
  {{- $_ := set $object.metadata "labels" (merge (default dict $object.metadata.labels) (include "gatehouse.labels" $ | fromJson)) }}
  {{- range $object.subjects }}{{ $_ := set . "namespace" $.Release.Namespace }}{{ end }}
  {{- if eq $object.kind "Deployment" }}
    {{- $pod := $object.spec.template.spec }}
    {{- $container := first $pod.containers }}
    {{- $_ := set $object.spec "replicas" $v.replicas }}
    {{- $_ := set $container "image" (print $v.image.repository ":" (default $.Chart.AppVersion $v.image.tag)) }}
    {{- $_ := set $container "args" (concat $args $v.extraArgs) }}
    {{- $_ := set $container "resources" $v.resources }}
    {{- with $v.image.pullPolicy }}{{ $_ := set $container "imagePullPolicy" . }}{{ end }}
    {{- range $field, $value := pick $v "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
      {{- if $value }}{{ $_ := set $pod $field $value }}{{ end }}
    {{- end }}
    {{- with $v.podSecurityContext }}{{ $_ := set $pod "securityContext" . }}{{ end }}
    {{- /* The selector's label comes first, so that no value can replace it. */ -}}
    {{- $podMetadata := $object.spec.template.metadata }}
    {{- $_ := merge $podMetadata.labels (default dict $v.podLabels) (include "gatehouse.labels" $ | fromJson) }}
    {{- with $v.podAnnotations }}{{ $_ := set $podMetadata "annotations" . }}{{ end }}
    {{- if $mounts }}
      {{- $_ := set $container "volumeMounts" $mounts }}
      {{- $_ := set $pod "volumes" $volumes }}
    {{- end }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
