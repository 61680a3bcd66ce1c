# A plain Job is a gang once its pods name Muster: all four start together, here in one rack.
apiVersion: batch/v1
kind: Job
metadata:
  name: pretrain
  annotations:
    muster.dev/topology-required: rack
    muster.dev/time-limit: 12h
    muster.dev/checkpoint-grace: 5m
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "60"]
          resources:
            limits: {nvidia.com/gpu: 8}
