# A Job that needs the same rack as job.yaml, and has the priority to preempt it.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: high
value: 1000
---
apiVersion: batch/v1
kind: Job
metadata:
  name: urgent
  annotations:
    muster.dev/topology-required: rack
    muster.dev/time-limit: 1h
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      schedulerName: muster
      priorityClassName: high
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "60"]
          resources:
            limits: {nvidia.com/gpu: 8}
