apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hypernodes.topology.volcano.sh
  labels: {app.kubernetes.io/name: muster}
spec:
  group: topology.volcano.sh
  scope: Cluster
  names: {kind: HyperNode, plural: hypernodes, singular: hypernode, shortNames: [hn]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Tier, type: string, jsonPath: .spec.tier}
        - {name: TierName, type: string, jsonPath: .spec.tierName}
        - {name: NodeCount, type: integer, jsonPath: .status.nodeCount}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: One domain of the network, made of nodes or of narrower HyperNodes.
          type: object
          properties:
            spec:
              type: object
              required: [tier]
              properties:
                tier:
                  description: The level, counted up from the nodes.
                  type: integer
                  minimum: 0
                tierName: {type: string}
                members:
                  type: array
                  minItems: 1
                  items:
                    type: object
                    required: [type]
                    properties:
                      type: {type: string, enum: [Node, HyperNode]}
                      selector:
                        description: One of the three ways to match.
                        type: object
                        minProperties: 1
                        maxProperties: 1
                        properties:
                          exactMatch:
                            type: object
                            required: [name]
                            properties:
                              name: {type: string, minLength: 1}
                          regexMatch:
                            type: object
                            required: [pattern]
                            properties:
                              pattern: {type: string, minLength: 1}
                          labelMatch: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                nodeCount: {type: integer, format: int64, minimum: 0}
                conditions:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
