# Prometheus rules for Muster. Each is for one installation: a `cluster` label, where there is one,
# and Muster's namespace. A standby reports no gangs, so `max` gives the leader's figure.
groups:
  - name: muster
    rules:
      - alert: MusterNoLeader
        expr: max by (cluster, namespace) (muster_leader) == 0 or absent(muster_leader)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Muster leads, so no gang is scheduled.
          description: See whether its pods run, and what /readyz and their logs say.

      # Twice the default recoveryTimeout, after which such a gang should have been released.
      - alert: MusterGangPartlyBound
        expr: max by (cluster, namespace) (muster_oldest_partly_bound_gang_seconds) > 600
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A gang has been below its minimum for {{ $value | humanizeDuration }}.
          description: >-
            Its bound pods hold room and do no work. muster queue -A names it. Pods that have no
            controller are never released, and must be deleted by hand.

      - alert: MusterGangStarving
        expr: max by (cluster, namespace, size) (muster_oldest_waiting_gang_seconds) > 12 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A gang of size {{ $labels.size }} has waited for {{ $value | humanizeDuration }}.
          description: muster queue -A names it, and muster explain says what is in its way.

      - alert: MusterPreemptionStorm
        expr: >-
          sum by (cluster, namespace)
            (increase(muster_evicted_gpus_total{cause=~"Preemption|Reclaim|Defragmentation"}[30m]))
          / (max by (cluster, namespace) (muster_gpus) > 0) > 0.25
          and
          sum by (cluster, namespace)
            (changes(muster_evicted_gpus_total{cause=~"Preemption|Reclaim|Defragmentation"}[30m]))
          >= 5
        labels: {severity: warning}
        annotations:
          summary: >-
            Evictions keep coming, and took {{ $value | humanizePercentage }} of the GPUs in half
            an hour.
          description: >-
            The Preempting events name who evicts. preemption.minRuntime and
            preemption.maxGpusPerHour in the config slow it down.

      - alert: MusterHeldRoomIdle
        expr: >-
          max by (cluster, namespace) (muster_idle_gpus{cause="held"})
          / (max by (cluster, namespace) (muster_gpus) > 0) > 0.1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the GPUs are held, and idle."
          description: >-
            Room is held for a large gang or a Reservation, and nothing fills it meanwhile. Only
            gangs that are movable or have a time limit can.

      - alert: MusterNotReady
        expr: muster_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A replica of Muster cannot follow the cluster.
          description: Its /readyz names the lists and requests that fail.

      - alert: MusterConfigRefused
        expr: increase(muster_config_reloads_total{result="refused"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Muster refused a change to its config, and keeps the old one.
          description: Its log names the line. A replica that restarts with this config will fail.
