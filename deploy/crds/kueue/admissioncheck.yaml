apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: admissionchecks.kueue.x-k8s.io
  labels: {app.kubernetes.io/name: muster}
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: AdmissionCheck
    plural: admissionchecks
    singular: admissioncheck
    shortNames: [ac]
  # The versions share one schema, which has the fields of both, so that neither loses any.
  versions:
    - &version
      name: v1beta2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          description: Another controller's consent, which a Workload needs before it starts.
          type: object
          properties:
            spec:
              type: object
              required: [controllerName]
              properties:
                controllerName:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf, message: cannot be changed}]
                retryDelayMinutes: {type: integer, format: int64}
                parameters:
                  type: object
                  required: [apiGroup, kind, name]
                  properties:
                    apiGroup: {type: string}
                    kind: {type: string}
                    name: {type: string}
            status:
              type: object
              properties:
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
