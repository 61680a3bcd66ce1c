# A Volcano Job. `muster run --take-over volcano` makes its pods, and tells PyTorch their ranks.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: embed
spec:
  plugins:
    pytorch: []
  policies:
    - events: [PodFailed, PodEvicted]
      action: RestartJob
  tasks:
    - name: master
      replicas: 1
      template: &rank
        spec:
          restartPolicy: Never
          containers:
            - name: train
              image: pytorch/pytorch
              command: [python, -c, "import torch.distributed as d; d.init_process_group(); d.barrier()"]
              resources:
                limits:
                  cpu: 1
    - name: worker
      replicas: 3
      template: *rank
