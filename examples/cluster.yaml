# Eight nodes of 8 GPUs: four in rack r1, and two each in r2 and r3. Racks r1 and r2 share a spine.
# On a real cluster, `kubectl get nodes -o yaml` gives such a file.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: r1-0, labels: {muster.dev/rack: r1, muster.dev/spine: s1}}
    status: &gpuNode
      allocatable: {cpu: "96", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata: {name: r1-1, labels: {muster.dev/rack: r1, muster.dev/spine: s1}}
    status: *gpuNode
  - apiVersion: v1
    kind: Node
    metadata: {name: r1-2, labels: {muster.dev/rack: r1, muster.dev/spine: s1}}
    status: *gpuNode
  - apiVersion: v1
    kind: Node
    metadata: {name: r1-3, labels: {muster.dev/rack: r1, muster.dev/spine: s1}}
    status: *gpuNode
  - apiVersion: v1
    kind: Node
    metadata: {name: r2-0, labels: {muster.dev/rack: r2, muster.dev/spine: s1}}
    status: *gpuNode
  - apiVersion: v1
    kind: Node
    metadata: {name: r2-1, labels: {muster.dev/rack: r2, muster.dev/spine: s1}}
    status: *gpuNode
  - apiVersion: v1
    kind: Node
    metadata: {name: r3-0, labels: {muster.dev/rack: r3, muster.dev/spine: s2}}
    status: *gpuNode
  - apiVersion: v1
    kind: Node
    metadata: {name: r3-1, labels: {muster.dev/rack: r3, muster.dev/spine: s2}}
    status: *gpuNode
