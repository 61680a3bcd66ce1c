apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.scheduling.volcano.sh
  labels: {app.kubernetes.io/name: muster}
spec:
  group: scheduling.volcano.sh
  scope: Cluster
  names: {kind: Queue, plural: queues, singular: queue, shortNames: [q, queue-v1beta1]}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Parent, type: string, jsonPath: .spec.parent}
        - {name: State, type: string, jsonPath: .status.state}
      schema:
        openAPIV3Schema:
          description: A share of the cluster, which PodGroups and Jobs name in spec.queue.
          type: object
          properties:
            spec:
              type: object
              properties:
                parent: {type: string}
                type: {type: string}
                weight: {type: integer, format: int32, minimum: 1, maximum: 65535, default: 1}
                priority: &count {type: integer, format: int32, minimum: 0}
                reclaimable: {type: boolean}
                dequeueStrategy: {type: string, enum: [traverse, fifo], default: traverse}
                capability: &resources
                  type: object
                  additionalProperties: {x-kubernetes-int-or-string: true}
                deserved: *resources
                guarantee:
                  type: object
                  properties:
                    resource: *resources
                affinity:
                  type: object
                  properties:
                    nodeGroupAffinity: &nodeGroups
                      type: object
                      properties:
                        requiredDuringSchedulingIgnoredDuringExecution: &names
                          {type: array, items: {type: string}}
                        preferredDuringSchedulingIgnoredDuringExecution: *names
                    nodeGroupAntiAffinity: *nodeGroups
                extendClusters:
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      weight: {type: integer, format: int32}
                      capacity: *resources
            status:
              type: object
              properties:
                state: {type: string, enum: [Open, Closing, Closed, Unknown]}
                message: {type: string, description: Why the Queue cannot be used.}
                pending: *count
                inqueue: *count
                running: *count
                completed: *count
                unknown: *count
                allocated: *resources
                reservation:
                  type: object
                  properties:
                    nodes: *names
                    resource: *resources
