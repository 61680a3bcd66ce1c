apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reservations.muster.dev
  labels: {app.kubernetes.io/name: muster}
spec:
  group: muster.dev
  scope: Cluster
  names: {kind: Reservation, plural: reservations, singular: reservation}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Start, type: string, jsonPath: .spec.start}
        - {name: Duration, type: string, jsonPath: .spec.duration}
        - {name: Nodes, type: integer, jsonPath: .status.nodeCount}
        - {name: Namespaces, type: string, jsonPath: .spec.namespaces}
        - {name: Message, type: string, jsonPath: .status.message}
      schema:
        openAPIV3Schema:
          description: >-
            Whole nodes, booked ahead for a time. Gangs run in it with the annotation
            muster.dev/reservation.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [start, duration]
              properties:
                start:
                  description: When it begins. Gangs that are in its way then are requeued.
                  type: string
                  format: date-time
                duration:
                  description: How long it lasts, such as 90m, 4h or 3d.
                  type: string
                nodes:
                  description: How many of the selected nodes it holds. By default, all of them.
                  type: integer
                  format: int32
                  minimum: 1
                nodeSelector:
                  description: >-
                    The labels that its nodes must have, or matchLabels and matchExpressions.
                    By default every node is selected.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                topologyRequired:
                  description: A level, such as rack, in one domain of which all its nodes must lie.
                  type: string
                namespaces:
                  description: Whose gangs may run in it. With none it is a maintenance window.
                  type: array
                  items: {type: string}
                drainBefore:
                  description: >-
                    How long before the start gangs with no time limit stop starting on its nodes.
                    By default, 24h.
                  type: string
            status:
              type: object
              properties:
                phase:
                  description: Booked, Draining, Active, Ended, Unmet or Invalid.
                  type: string
                message:
                  description: What it holds, or why it cannot be met.
                  type: string
                nodeCount: {type: integer, format: int32}
                nodes:
                  description: The nodes that it holds.
                  type: array
                  items: {type: string}
