apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadpriorityclasses.kueue.x-k8s.io
  labels: {app.kubernetes.io/name: muster}
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: WorkloadPriorityClass
    plural: workloadpriorityclasses
    singular: workloadpriorityclass
    shortNames: [wpc]
  # The versions share one schema, which has the fields of both, so that neither loses any.
  versions:
    - &version
      name: v1beta2
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Value, type: integer, jsonPath: .value}
      schema:
        openAPIV3Schema:
          description: A priority for jobs, apart from that of their pods.
          type: object
          required: [value]
          properties:
            value: {type: integer, format: int32}
            description: {type: string}
    - {<<: *version, name: v1beta1, storage: false}
