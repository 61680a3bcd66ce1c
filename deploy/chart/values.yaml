# Needed. No image is published: build one from the Containerfile, and push it to your registry.
image: ""
imagePullSecrets: [] # For example [{name: registry}].

# The systems that Muster stands in for: volcano, kueue, coscheduling or all.
takeOver: []
# Adds their CRDs, for a cluster that lacks them. Helm never deletes a CRD of this chart.
withCrds: false
# Scheduler names that Muster answers to beside muster.
schedulerNames: []

# One leads, and the others stand by.
replicas: 2
# Each of these replaces what the scheduler's pods have, unless it is empty.
resources: {}
nodeSelector: {}
tolerations: []
podAnnotations: {}

# Publishes the NVLink groups of each GPU node.
agent:
  enabled: true
  # The RuntimeClass of NVIDIA's container runtime, if that is not the default.
  runtimeClassName: ""

# Muster's config file; see docs/config.md. Set a key to null to remove it.
config:
