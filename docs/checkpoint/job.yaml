# A job that is asked to checkpoint before it is evicted. ../checkpoints.md says how to run it.
apiVersion: batch/v1
kind: Job
metadata:
  name: trainer
  annotations:
    # The kubelet may take a minute or more to update the file below. Add the time of one save.
    muster.dev/checkpoint-grace: 5m
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  backoffLimit: 0
  template:
    spec:
      schedulerName: muster
      serviceAccountName: trainer
      restartPolicy: Never
      containers:
        - name: main
          image: python:3.13-slim
          command: [python3, /app/train.py]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          resources:
            limits: {nvidia.com/gpu: 8}
          volumeMounts:
            - {name: app, mountPath: /app}
            - {name: checkpoints, mountPath: /checkpoints}
            # Not with subPath, which is never updated.
            - {name: muster, mountPath: /etc/muster}
      volumes:
        - name: app
          configMap: {name: trainer}
        - name: checkpoints
          persistentVolumeClaim: {claimName: checkpoints}
        - name: muster
          downwardAPI:
            items:
              - path: checkpoint-requested
                fieldRef:
                  fieldPath: metadata.annotations['muster.dev/checkpoint-requested']
