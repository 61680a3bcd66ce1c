apiVersion: v1
kind: ConfigMap
metadata:
  name: muster-config
  namespace: muster-system
  labels: {app.kubernetes.io/name: muster}
data:
  config.yaml: |
    # A change takes effect without a restart. A bad one is logged, and the old config stays.

    # Set this to stop all binds and evictions.
    paused: false

    preemption:
      # Only gangs that checkpoint, or are movable, are preempted. `any` widens that to all.
      victims: checkpointing
      # A gang runs this long before it may be a victim. `0s` lets urgent work in sooner.
      minRuntime: 10m
      # A breaker over all evictions. Raise it with the cluster's size, or remove it for no limit.
      maxGpusPerHour: 256

    gangs:
      # Limits for namespaces that set none; see docs/guards.md. None is set until you do.
      #   access: denied
      #   maxSize: 512
      #   maxPriority: 1000
      #   nonPreemptible: denied

      # Annotations, without their prefix muster.dev/, for gangs that say nothing themselves.
      defaults:
        # A gang that one rack could hold waits this long for one, and then crosses racks.
        # Remove these two lines to start every gang as soon as it fits anywhere.
        topology-preferred: rack
        topology-patience: 10m
