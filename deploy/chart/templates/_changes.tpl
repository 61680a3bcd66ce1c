{{/* Each of these is given .object and .Values, changes the object, and prints nothing. */}}

{{- define "muster.pods" }}
  {{- $pod := .object.spec.template.spec }}
  {{- $_ := set (first $pod.containers) "image" .Values.image }}
  {{- with .Values.imagePullSecrets }}{{ $_ := set $pod "imagePullSecrets" . }}{{ end }}
{{- end }}

{{- define "muster.scheduler" }}
  {{- include "muster.pods" . }}
  {{- $template := .object.spec.template }}
  {{- $container := first $template.spec.containers }}
  {{- $_ := set .object.spec "replicas" .Values.replicas }}
  {{- with .Values.resources }}{{ $_ := set $container "resources" . }}{{ end }}
  {{- with .Values.nodeSelector }}{{ $_ := set $template.spec "nodeSelector" . }}{{ end }}
  {{- with .Values.tolerations }}{{ $_ := set $template.spec "tolerations" . }}{{ end }}
  {{- with .Values.podAnnotations }}{{ $_ := set $template.metadata "annotations" . }}{{ end }}
  {{- with without .Values.schedulerNames "muster" }}
    {{- range prepend . "muster" }}
      {{- $_ := set $container "args" (append $container.args (print "--scheduler-name=" .)) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- define "muster.agent" }}
  {{- include "muster.pods" . }}
  {{- $pod := .object.spec.template.spec }}
  {{- with .Values.agent.runtimeClassName }}{{ $_ := set $pod "runtimeClassName" . }}{{ end }}
{{- end }}

{{- define "muster.config" }}
  {{- $_ := set .object.data "config.yaml" (toYaml (default dict .Values.config)) }}
{{- end }}

{{/* Deleting a CRD deletes its objects, and those are users' jobs. */}}
{{- define "muster.crd" }}
  {{- $keep := dict "annotations" (dict "helm.sh/resource-policy" "keep") }}
  {{- $_ := merge .object.metadata $keep }}
{{- end }}
