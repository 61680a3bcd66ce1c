# For `promtool test rules`. Each alert fires on its trouble, and not on what only looks like it.
rule_files: [../../monitoring/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a handover is no loss of the leader
    interval: 1m
    input_series:
      - {series: 'muster_leader{namespace="m", pod="a"}', values: 1x4 0x15}
      - {series: 'muster_leader{namespace="m", pod="b"}', values: 0x5 1x4 0x9}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 5m, exp_samples: []}
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 7m, exp_samples: []}
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: [{labels: '{alertname="MusterNoLeader"}', value: 1}]

  - name: no replica answers
    interval: 1m
    input_series:
      - {series: 'muster_leader{namespace="m"}', values: 1x2 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="MusterNoLeader"}', value: 1}]}

  - name: many gangs that bind in turn are not one that is stuck
    interval: 1m
    input_series:
      - {series: 'muster_oldest_partly_bound_gang_seconds{namespace="m"}', values: 20x19 0+60x20}
    alert_rule_test:
      - {alertname: MusterGangPartlyBound, eval_time: 29m}
      - alertname: MusterGangPartlyBound
        eval_time: 35m
        exp_alerts:
          - exp_labels: {namespace: m, severity: warning}
            exp_annotations:
              summary: A gang has been below its minimum for 15m 0s.
              description: >-
                Its bound pods hold room and do no work. muster queue -A names it. Pods that have no
                controller are never released, and must be deleted by hand.

  - name: only the size that starves
    interval: 1m
    input_series:
      - {series: 'muster_oldest_waiting_gang_seconds{size="1"}', values: 3600+60x20}
      - {series: 'muster_oldest_waiting_gang_seconds{size="9-32"}', values: 43200+60x20}
    alert_rule_test:
      - {alertname: MusterGangStarving, eval_time: 3m}
      - alertname: MusterGangStarving
        eval_time: 10m
        exp_alerts:
          - exp_labels: {size: 9-32, severity: warning}
            exp_annotations:
              summary: A gang of size 9-32 has waited for 12h 10m 0s.
              description: muster queue -A names it, and muster explain says what is in its way.

  - name: a storm is many evictions, of many GPUs, for other gangs
    interval: 1m
    input_series:
      - {series: muster_leader, values: 1x30}
      - {series: 'muster_gpus{cluster="storm"}', values: 512x30}
      - {series: 'muster_evicted_gpus_total{cluster="storm", cause="Reclaim"}', values: 0+16x30}
      - {series: 'muster_gpus{cluster="once"}', values: 512x30}
      - {series: 'muster_evicted_gpus_total{cluster="once", cause="Preemption"}', values: 0x9 256x20}
      - {series: 'muster_gpus{cluster="small"}', values: 512x30}
      - {series: 'muster_evicted_gpus_total{cluster="small", cause="Preemption"}', values: 0+1x30}
      - {series: 'muster_gpus{cluster="limits"}', values: 512x30}
      - {series: 'muster_evicted_gpus_total{cluster="limits", cause="TimeLimit"}', values: 0+16x30}
    promql_expr_test:
      - expr: &where count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MusterPreemptionStorm", cluster="storm"}', value: 1}]

  - name: held room matters if it is much, and stays idle
    interval: 1m
    input_series:
      - {series: muster_leader, values: 1x70}
      - {series: 'muster_gpus{cluster="idle", pod="leader"}', values: 512x70}
      - {series: 'muster_gpus{cluster="idle", pod="standby"}', values: 0x70}
      - {series: 'muster_idle_gpus{cluster="idle", cause="held"}', values: 128x70}
      - {series: 'muster_gpus{cluster="brief"}', values: 512x70}
      - {series: 'muster_idle_gpus{cluster="brief", cause="held"}', values: 128x29 0x9 128x30}
      - {series: 'muster_gpus{cluster="little"}', values: 512x70}
      - {series: 'muster_idle_gpus{cluster="little", cause="held"}', values: 8x70}
      - {series: 'muster_idle_gpus{cluster="little", cause="fragmented"}', values: 128x70}
    promql_expr_test:
      - {expr: *where, eval_time: 50m, exp_samples: []}
      - expr: *where
        eval_time: 65m
        exp_samples: [{labels: '{alertname="MusterHeldRoomIdle", cluster="idle"}', value: 1}]

  - name: a replica that stays unready, and a config that is refused
    interval: 1m
    input_series:
      - {series: muster_leader, values: 1x40}
      - {series: muster_ready, values: 0x2 1x20 0x20}
      - {series: 'muster_config_reloads_total{result="refused"}', values: 0x4 1x35}
      - {series: 'muster_config_reloads_total{result="applied"}', values: 0+1x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: []}
      - expr: *firing
        eval_time: 10m
        exp_samples: [{labels: '{alertname="MusterConfigRefused"}', value: 1}]
      - expr: *firing
        eval_time: 38m
        exp_samples: [{labels: '{alertname="MusterNotReady"}', value: 1}]
