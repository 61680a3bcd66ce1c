# A gang as Coscheduling's users write it. `muster run --take-over coscheduling` schedules it
# unchanged.
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: PodGroup
metadata:
  name: evaluate
spec:
  minMember: 2
---
apiVersion: v1
kind: Pod
metadata:
  name: evaluate-0
  labels: {scheduling.x-k8s.io/pod-group: evaluate}
spec:
  schedulerName: scheduler-plugins-scheduler
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "60"]
      resources:
        limits: {nvidia.com/gpu: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: evaluate-1
  labels: {scheduling.x-k8s.io/pod-group: evaluate}
spec:
  schedulerName: scheduler-plugins-scheduler
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "60"]
      resources:
        limits: {nvidia.com/gpu: 2}
