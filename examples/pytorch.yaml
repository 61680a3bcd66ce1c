# Distributed PyTorch with no operator. The Job gives each pod its rank, the Service gives the pods
# their names, and Muster starts them together, in rank order on neighbouring nodes.
apiVersion: v1
kind: Service
metadata:
  name: ddp
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {batch.kubernetes.io/job-name: ddp}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: ddp
  annotations:
    muster.dev/topology-preferred: rack
    muster.dev/topology-patience: 15m
    muster.dev/time-limit: 4h
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    spec:
      schedulerName: muster
      subdomain: ddp
      restartPolicy: Never
      containers:
        - name: train
          image: pytorch/pytorch
          command:
            - sh
            - -c
            - >-
              exec torchrun --nnodes=2 --nproc_per_node=8 --node_rank="$JOB_COMPLETION_INDEX"
              --master_addr=ddp-0.ddp --master_port=29500 --no_python
              python -c "import torch.distributed as d; d.init_process_group('gloo'); d.barrier()"
          resources:
            limits: {nvidia.com/gpu: 8}
          volumeMounts:
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: shm
          emptyDir: {medium: Memory}
