apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podgroups.scheduling.volcano.sh
  labels: {app.kubernetes.io/name: muster}
spec:
  group: scheduling.volcano.sh
  scope: Namespaced
  names:
    {kind: PodGroup, plural: podgroups, singular: podgroup, shortNames: [pg, podgroup-v1beta1]}
  versions:
    # It has no status subresource: operators write its status on the object itself.
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.phase}
        - {name: MinMember, type: integer, jsonPath: .spec.minMember}
        - {name: Runnings, type: integer, jsonPath: .status.running}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Queue, type: string, jsonPath: .spec.queue, priority: 1}
      schema:
        openAPIV3Schema:
          description: A gang. Pods join it with the annotation scheduling.k8s.io/group-name.
          type: object
          properties:
            spec:
              type: object
              properties:
                minMember:
                  description: No pod starts until this many can.
                  type: integer
                  format: int32
                  minimum: 0
                minTaskMember:
                  description: The same for each role, which pods name in volcano.sh/task-spec.
                  type: object
                  additionalProperties: {type: integer, format: int32}
                minResources:
                  description: What those pods ask for in all.
                  type: object
                  additionalProperties: {x-kubernetes-int-or-string: true}
                queue: {type: string, default: default}
                priorityClassName: {type: string}
                networkTopology: &networkTopology
                  description: Keeps the pods under one HyperNode of at most the given tier.
                  type: object
                  properties:
                    mode: {type: string, enum: [hard, soft], default: hard}
                    highestTierAllowed: {type: integer, minimum: 0}
                    highestTierName: {type: string}
                subGroupPolicy:
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      labelSelector: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      matchLabelKeys: {type: array, items: {type: string}}
                      subGroupSize: {type: integer, format: int32, minimum: 1, default: 1}
                      minSubGroups: {type: integer, format: int32, minimum: 0, default: 0}
                      networkTopology: *networkTopology
            status:
              type: object
              properties:
                phase: {type: string, enum: [Pending, Inqueue, Running, Completed, Unknown]}
                running: &count {type: integer, format: int32, minimum: 0}
                succeeded: *count
                failed: *count
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      transitionID: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
