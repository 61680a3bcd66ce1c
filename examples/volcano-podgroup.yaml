# A gang as Volcano's users write it. `muster run --take-over volcano` schedules it unchanged.
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: distill
spec:
  minMember: 2
---
apiVersion: v1
kind: Pod
metadata:
  name: distill-0
  annotations: {scheduling.k8s.io/group-name: distill}
spec:
  schedulerName: volcano
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "60"]
      resources:
        limits: {nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata:
  name: distill-1
  annotations: {scheduling.k8s.io/group-name: distill}
spec:
  schedulerName: volcano
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "60"]
      resources:
        limits: {nvidia.com/gpu: 8}
