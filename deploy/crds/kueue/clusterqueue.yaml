apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterqueues.kueue.x-k8s.io
  labels: {app.kubernetes.io/name: muster}
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ClusterQueue
    plural: clusterqueues
    singular: clusterqueue
    shortNames: [cq]
  # The versions share one schema, which has the fields of both, so that neither loses any.
  versions:
    - &version
      name: v1beta2
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Cohort, type: string, jsonPath: ".spec['cohortName','cohort']"}
        - {name: Strategy, type: string, jsonPath: .spec.queueingStrategy, priority: 1}
        - {name: Pending Workloads, type: integer, jsonPath: .status.pendingWorkloads}
        - {name: Admitted Workloads, type: integer, jsonPath: .status.admittedWorkloads, priority: 1}
      schema:
        openAPIV3Schema:
          description: Quota by flavor, which jobs reach through a LocalQueue.
          type: object
          properties:
            spec:
              type: object
              properties:
                cohortName: {type: string}
                cohort: {type: string, description: What v1beta1 calls cohortName.}
                queueingStrategy:
                  {type: string, enum: [StrictFIFO, BestEffortFIFO], default: BestEffortFIFO}
                stopPolicy: {type: string, enum: [None, Hold, HoldAndDrain], default: None}
                namespaceSelector:
                  description: The namespaces that may use it. Without this field, none may.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels: {type: object, additionalProperties: {type: string}}
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string}
                          operator: {type: string}
                          values: &names {type: array, items: {type: string}}
                resourceGroups:
                  type: array
                  maxItems: 16
                  items:
                    type: object
                    required: [coveredResources, flavors]
                    properties:
                      coveredResources: {type: array, minItems: 1, maxItems: 64, items: {type: string}}
                      flavors:
                        type: array
                        minItems: 1
                        maxItems: 64
                        items:
                          type: object
                          required: [name, resources]
                          properties:
                            name: {type: string}
                            resources:
                              type: array
                              minItems: 1
                              maxItems: 64
                              items:
                                type: object
                                required: [name, nominalQuota]
                                properties:
                                  name: {type: string}
                                  nominalQuota: {x-kubernetes-int-or-string: true}
                                  borrowingLimit: {x-kubernetes-int-or-string: true}
                                  lendingLimit: {x-kubernetes-int-or-string: true}
                preemption:
                  type: object
                  default: {}
                  properties:
                    withinClusterQueue:
                      type: string
                      enum: [Never, LowerPriority, LowerOrNewerEqualPriority]
                      default: Never
                    reclaimWithinCohort:
                      {type: string, enum: [Never, LowerPriority, Any], default: Never}
                    borrowWithinCohort:
                      type: object
                      default: {}
                      properties:
                        policy: {type: string, enum: [Never, LowerPriority], default: Never}
                        maxPriorityThreshold: {type: integer, format: int32}
                flavorFungibility:
                  type: object
                  default: {}
                  properties:
                    whenCanBorrow:
                      {type: string, enum: [MayStopSearch, TryNextFlavor, Borrow], default: MayStopSearch}
                    whenCanPreempt:
                      {type: string, enum: [MayStopSearch, TryNextFlavor, Preempt], default: TryNextFlavor}
                    preference:
                      {type: string, enum: [BorrowingOverPreemption, PreemptionOverBorrowing]}
                fairSharing:
                  type: object
                  properties:
                    weight: {x-kubernetes-int-or-string: true, default: 1}
                admissionChecks: *names
                admissionChecksStrategy:
                  type: object
                  properties:
                    admissionChecks:
                      type: array
                      items:
                        type: object
                        required: [name]
                        properties:
                          name: {type: string}
                          onFlavors: *names
                admissionScope:
                  type: object
                  properties:
                    admissionMode: {type: string}
                concurrentAdmissionPolicy: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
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
                            borrowed: {x-kubernetes-int-or-string: true}
                flavorsUsage: *usage
                fairSharing: *open
                pendingWorkloadsStatus: *open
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
