apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobs.batch.volcano.sh
  labels: {app.kubernetes.io/name: muster}
spec:
  group: batch.volcano.sh
  scope: Namespaced
  names: {kind: Job, plural: jobs, singular: job, shortNames: [vcjob, vj]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.state.phase}
        - {name: MinAvailable, type: integer, jsonPath: .status.minAvailable}
        - {name: Runnings, type: integer, jsonPath: .status.running}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Queue, type: string, jsonPath: .spec.queue, priority: 1}
      schema:
        openAPIV3Schema:
          description: A gang of one or more tasks, each a pod template and a count.
          type: object
          properties:
            spec:
              type: object
              properties:
                schedulerName: {type: string}
                queue: {type: string, default: default}
                priorityClassName: {type: string}
                minAvailable: &count {type: integer, format: int32, minimum: 0}
                minSuccess: &positive {type: integer, format: int32, minimum: 1}
                maxRetry: {type: integer, format: int32, minimum: 0, default: 3}
                ttlSecondsAfterFinished: *count
                runningEstimate: {type: string}
                plugins:
                  type: object
                  additionalProperties: &names {type: array, items: {type: string}}
                networkTopology: &networkTopology
                  type: object
                  properties:
                    mode: {type: string, enum: [hard, soft], default: hard}
                    highestTierAllowed: {type: integer, minimum: 0}
                    highestTierName: {type: string}
                policies: &policies
                  type: array
                  items:
                    type: object
                    properties:
                      event: &event
                        type: string
                        enum: ["*", PodPending, PodRunning, PodFailed, PodEvicted, TaskCompleted,
                               TaskFailed, JobUpdated, CommandIssued, OutOfSync, Unknown]
                      events: {type: array, items: *event}
                      exitCode: {type: integer, format: int32}
                      action: {type: string}
                      timeout: {type: string}
                volumes:
                  type: array
                  items:
                    type: object
                    required: [mountPath]
                    properties:
                      mountPath: {type: string, minLength: 1}
                      volumeClaimName: {type: string}
                      volumeClaim: &anything
                        {type: object, x-kubernetes-preserve-unknown-fields: true}
                tasks:
                  type: array
                  minItems: 1
                  items:
                    type: object
                    properties:
                      name: {type: string, maxLength: 63}
                      replicas: *count
                      minAvailable: *count
                      maxRetry: *count
                      template: *anything
                      policies: *policies
                      topologyPolicy:
                        type: string
                        enum: [none, best-effort, restricted, single-numa-node]
                      dependsOn:
                        type: object
                        properties:
                          name: *names
                          iteration: {type: string}
                      partitionPolicy:
                        type: object
                        required: [totalPartitions, partitionSize]
                        properties:
                          totalPartitions: *positive
                          partitionSize: *positive
                          minPartitions: {type: integer, format: int32, minimum: 0, default: 0}
                          networkTopology: *networkTopology
            status:
              type: object
              properties:
                state:
                  type: object
                  properties:
                    phase: {type: string}
                    reason: {type: string}
                    message: {type: string}
                    lastTransitionTime: &time {type: string, format: date-time}
                conditions:
                  type: array
                  items:
                    type: object
                    required: [status]
                    properties:
                      status: {type: string}
                      lastTransitionTime: *time
                minAvailable: *count
                pending: *count
                running: *count
                succeeded: *count
                failed: *count
                terminating: *count
                unknown: *count
                version: *count
                retryCount: *count
                runningDuration: {type: string}
                controlledResources: {type: object, additionalProperties: {type: string}}
                taskStatusCount:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      phase: {type: object, additionalProperties: *count}
