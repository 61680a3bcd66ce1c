# A job of Kubeflow's MPI Operator, which makes its pods. The launcher and the workers are one gang,
# because their templates name Muster.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: allreduce
  annotations:
    muster.dev/time-limit: 30m
spec:
  slotsPerWorker: 8
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          schedulerName: muster
          containers:
            - name: launcher
              image: example.com/mpi # Yours, with Open MPI and sshd.
              command: [mpirun, --allow-run-as-root, -np, "16", hostname]
              resources:
                requests: {cpu: 1}
    Worker:
      replicas: 2
      template:
        spec:
          schedulerName: muster
          containers:
            - name: worker
              image: example.com/mpi
              resources:
                limits: {nvidia.com/gpu: 8}
