{{- /*
The chart has no manifests of its own. `make chart` saves in files/ what `muster install` prints for
each choice of systems, and this takes one of those and applies the values to it.
*/}}
{{- $systems := sortAlpha .Values.takeOver | join "-" | default "none" }}
{{- if has "all" .Values.takeOver }}{{ $systems = "all" }}{{ end }}
{{- $manifests := .Files.Get (printf "files/%s%s.yaml" $systems (ternary "-crds" "" .Values.withCrds)) }}

{{- if and .Values.withCrds (not .Values.takeOver) }}
  {{- fail "withCrds adds the CRDs of what is taken over; set takeOver too" }}
{{- else if not $manifests }}
  {{- fail "this is only the chart's source; run `make chart`, and install build/chart/muster" }}
{{- else if not .Values.image }}
  {{- fail "no image is published; build one from the Containerfile, and name it with --set image=IMAGE" }}
{{- else if eq .Release.Namespace "default" }}
  {{- fail "Muster needs a namespace in which tenants cannot write; add --namespace muster-system" }}
{{- end }}

{{- $changes := dict
  "Deployment/muster" "muster.scheduler"
  "DaemonSet/muster-agent" "muster.agent"
  "ConfigMap/muster-config" "muster.config" }}

{{- range $manifests | trimPrefix "---\n" | replace "muster-system" .Release.Namespace | splitList "\n---\n" }}
  {{- $object := fromYaml . }}
  {{- $is_agent := eq (dig "metadata" "labels" "app.kubernetes.io/name" "" $object) "muster-agent" }}
  {{- $given := dict "object" $object "Values" $.Values }}
  {{- if eq $object.kind "CustomResourceDefinition" }}{{ include "muster.crd" $given }}{{ end }}
  {{- with get $changes (print $object.kind "/" $object.metadata.name) }}{{ include . $given }}{{ end }}
  {{- /* A release cannot own the namespace that holds its history. */}}
  {{- if and (ne $object.kind "Namespace") (or $.Values.agent.enabled (not $is_agent)) }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}
