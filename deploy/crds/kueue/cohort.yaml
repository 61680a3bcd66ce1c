apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cohorts.kueue.x-k8s.io
  labels: {app.kubernetes.io/name: muster}
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: Cohort
    plural: cohorts
    singular: cohort
    shortNames: [co]
  # The versions share one schema, which has the fields of both, so that neither loses any.
  versions:
    - &version
      name: v1beta2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          description: ClusterQueues that lend to each other, and quota that they share.
          type: object
          properties:
            spec:
              type: object
              properties:
                parentName: {type: string}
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
                fairSharing:
                  type: object
                  properties:
                    weight: {x-kubernetes-int-or-string: true, default: 1}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - {<<: *version, name: v1beta1, storage: false}
