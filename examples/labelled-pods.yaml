# A gang with no CRD and no controller: a label names it, and an annotation gives its minimum.
---
apiVersion: v1
kind: Pod
metadata:
  name: finetune-0
  labels: {muster.dev/gang: finetune}
  annotations: {muster.dev/min-members: "2"}
spec:
  schedulerName: muster
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "60"]
      resources:
        limits: {nvidia.com/gpu: 4}
---
apiVersion: v1
kind: Pod
metadata:
  name: finetune-1
  labels: {muster.dev/gang: finetune}
  annotations: {muster.dev/min-members: "2"}
spec:
  schedulerName: muster
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "60"]
      resources:
        limits: {nvidia.com/gpu: 4}
