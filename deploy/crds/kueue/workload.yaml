apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloads.kueue.x-k8s.io
  labels: {app.kubernetes.io/name: muster}
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: Workload
    plural: workloads
    singular: workload
    shortNames: [kwl, kueueworkload, kueueworkloads]
  # The versions share one schema, which has the fields of both, so that neither loses any.
  versions:
    - &version
      name: v1beta2
      served: true
      storage: true
      subresources: {status: {}}
      selectableFields: [{jsonPath: .status.admission.clusterQueue}]
      additionalPrinterColumns:
        - {name: Queue, type: string, jsonPath: .spec.queueName}
        - {name: Reserved in, type: string, jsonPath: .status.admission.clusterQueue}
        - {name: Admitted, type: string, jsonPath: ".status.conditions[?(@.type=='Admitted')].status"}
        - {name: Finished, type: string, jsonPath: ".status.conditions[?(@.type=='Finished')].status"}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: What one job asks of its queue, and what it was given.
          type: object
          properties:
            spec:
              type: object
              properties:
                queueName: {type: string}
                active: {type: boolean, default: true}
                maximumExecutionTimeSeconds: {type: integer, format: int32, minimum: 1}
                priority: {type: integer, format: int32}
                priorityClassRef:
                  type: object
                  properties:
                    group: {type: string}
                    kind: {type: string}
                    name: {type: string}
                priorityClassName: {type: string}
                priorityClassSource: {type: string}
                podSets:
                  type: array
                  minItems: 1
                  maxItems: 18
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [template]
                    properties:
                      name: {type: string, default: main}
                      count: {type: integer, format: int32, minimum: 0, default: 1}
                      minCount: {type: integer, format: int32, minimum: 1}
                      template: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
                      topologyRequest: *open
                preemptionGates: &list {type: array, items: *open}
            status:
              type: object
              properties:
                admission:
                  type: object
                  properties:
                    clusterQueue: {type: string}
                    podSetAssignments:
                      type: array
                      items:
                        type: object
                        properties:
                          name: {type: string, default: main}
                          count: {type: integer, format: int32}
                          flavors: {type: object, additionalProperties: {type: string}}
                          resourceUsage:
                            {type: object, additionalProperties: {x-kubernetes-int-or-string: true}}
                          topologyAssignment: *open
                          delayedTopologyRequest: {type: string}
                admissionChecks:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, state]
                    properties:
                      name: {type: string}
                      state: {type: string, enum: [Pending, Ready, Retry, Rejected]}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                      requeueAfterSeconds: {type: integer, format: int32}
                      retryCount: {type: integer, format: int32}
                      podSetUpdates: *list
                requeueState:
                  type: object
                  properties:
                    count: {type: integer, format: int32}
                    requeueAt: {type: string, format: date-time}
                accumulatedPastExecutionTimeSeconds: {type: integer, format: int32}
                accumulatedPastExexcutionTimeSeconds:
                  {type: integer, format: int32, description: So v1beta1 spells it.}
                clusterName: {type: string}
                nominatedClusterNames: {type: array, items: {type: string}}
                preemptionGates: *list
                reclaimablePods: *list
                resourceRequests: *list
                schedulingStats: *open
                unhealthyNodes: *list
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
