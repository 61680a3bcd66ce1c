# A machine with two NVLink pairs under DRA, and a job that wants one pair and a NIC beside it.
#   muster plan -f docs/devices/pairs.yaml
apiVersion: v1
kind: Node
metadata:
  name: pairs-0
  annotations:
    muster.dev/nvlink-groups: '[["gpu-0","gpu-2"],["gpu-1","gpu-3"]]'
status:
  allocatable: {cpu: "64", memory: 512Gi}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: pairs-0-gpus}
spec:
  driver: gpu.nvidia.com
  nodeName: pairs-0
  pool: {name: pairs-0, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes:
        resource.kubernetes.io/pcieRoot: {string: "pci0000:00"}
      capacity:
        memory: {value: 80Gi}
    - name: gpu-1
      attributes:
        resource.kubernetes.io/pcieRoot: {string: "pci0000:80"}
      capacity:
        memory: {value: 80Gi}
    - name: gpu-2
      attributes:
        resource.kubernetes.io/pcieRoot: {string: "pci0000:00"}
      capacity:
        memory: {value: 80Gi}
    - name: gpu-3
      attributes:
        resource.kubernetes.io/pcieRoot: {string: "pci0000:80"}
      capacity:
        memory: {value: 80Gi}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: pairs-0-nics}
spec:
  driver: nic.example.com
  nodeName: pairs-0
  pool: {name: pairs-0, generation: 1, resourceSliceCount: 1}
  devices:
    - name: nic-0
      attributes:
        resource.kubernetes.io/pcieRoot: {string: "pci0000:80"}
    - name: nic-1
      attributes:
        resource.kubernetes.io/pcieRoot: {string: "pci0000:00"}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.nvidia.com}
spec:
  selectors:
    - cel: {expression: "device.driver == 'gpu.nvidia.com'"}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: nic.example.com}
spec:
  selectors:
    - cel: {expression: "device.driver == 'nic.example.com'"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: pair-and-nic}
spec:
  spec:
    devices:
      requests:
        - name: gpus
          exactly:
            deviceClassName: gpu.nvidia.com
            count: 2
            selectors:
              - cel:
                  expression: device.capacity['gpu.nvidia.com'].memory.isGreaterThan(quantity('64Gi'))
        - name: nic
          exactly: {deviceClassName: nic.example.com}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tune
  annotations:
    muster.dev/topology-required: nvlink
spec:
  template:
    spec:
      schedulerName: muster
      restartPolicy: Never
      resourceClaims:
        - {name: devices, resourceClaimTemplateName: pair-and-nic}
      containers:
        - name: main
          image: example.com/trainer
          resources:
            claims:
              - name: devices
