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

    gangs:
      # Annotations, without their prefix muster.dev/, for gangs that say nothing themselves.
      defaults:
        # A gang that one rack could hold waits this long for one, and then crosses racks.
        # Remove these two lines to start every gang as soon as it fits anywhere.
        topology-preferred: rack
        topology-patience: 10m
