apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceflavors.kueue.x-k8s.io
  labels: {app.kubernetes.io/name: muster}
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ResourceFlavor
    plural: resourceflavors
    singular: resourceflavor
    shortNames: [flavor, flavors, rf]
  # The versions share one schema, which has the fields of both, so that neither loses any.
  versions:
    - &version
      name: v1beta2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: A kind of node, for which ClusterQueues have quota.
          type: object
          properties:
            spec:
              type: object
              properties:
                nodeLabels: {type: object, additionalProperties: {type: string}}
                topologyName: {type: string}
                nodeTaints:
                  type: array
                  items:
                    type: object
                    required: [key, effect]
                    properties:
                      key: {type: string}
                      value: {type: string}
                      effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
                      timeAdded: {type: string, format: date-time}
                tolerations:
                  type: array
                  items:
                    type: object
                    properties:
                      key: {type: string}
                      operator: {type: string, enum: [Equal, Exists]}
                      value: {type: string}
                      effect: {type: string}
                      tolerationSeconds: {type: integer, format: int64}
    - {<<: *version, name: v1beta1, storage: false}
