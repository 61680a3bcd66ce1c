apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: localqueues.kueue.x-k8s.io
  labels: {app.kubernetes.io/name: muster}
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: LocalQueue
    plural: localqueues
    singular: localqueue
    shortNames: [queue, queues, lq]
  # The versions share one schema, which has the fields of both, so that neither loses any.
  versions:
    - &version
      name: v1beta2
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: ClusterQueue, type: string, jsonPath: .spec.clusterQueue}
        - {name: Pending Workloads, type: integer, jsonPath: .status.pendingWorkloads}
        - {name: Admitted Workloads, type: integer, jsonPath: .status.admittedWorkloads}
      schema:
        openAPIV3Schema:
          description: The name by which the jobs of one namespace reach a ClusterQueue.
          type: object
          properties:
            spec:
              type: object
              properties:
                clusterQueue:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf, message: cannot be changed}]
                stopPolicy: {type: string, enum: [None, Hold, HoldAndDrain], default: None}
                fairSharing:
                  type: object
                  properties:
                    weight: {x-kubernetes-int-or-string: true, default: 1}
            status:
              type: object
              properties:
                pendingWorkloads: &count {type: integer, format: int32}
                reservingWorkloads: *count
                admittedWorkloads: *count
                flavorsReservation: &usage
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      resources:
                        type: array
                        items:
                          type: object
                          properties:
                            name: {type: string}
                            total: {x-kubernetes-int-or-string: true}
                flavorsUsage: *usage
                flavorUsage: *usage
                fairSharing: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
                flavors: {type: array, items: *open}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
    - {<<: *version, name: v1beta1, storage: false}
