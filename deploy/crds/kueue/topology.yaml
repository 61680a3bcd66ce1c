apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: topologies.kueue.x-k8s.io
  labels: {app.kubernetes.io/name: muster}
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: Topology
    plural: topologies
    singular: topology
    shortNames: [topo]
  # The versions share one schema, which has the fields of both, so that neither loses any.
  versions:
    - &version
      name: v1beta2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: The node labels that make the levels of the network, widest first.
          type: object
          properties:
            spec:
              type: object
              required: [levels]
              properties:
                levels:
                  type: array
                  minItems: 1
                  maxItems: 16
                  items:
                    type: object
                    required: [nodeLabel]
                    properties:
                      nodeLabel: {type: string, minLength: 1}
    - {<<: *version, name: v1beta1, storage: false}
