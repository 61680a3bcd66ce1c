apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: commands.bus.volcano.sh
  labels: {app.kubernetes.io/name: muster}
spec:
  group: bus.volcano.sh
  scope: Namespaced
  names: {kind: Command, plural: commands, singular: command}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: One action on a Job or a Queue. It is deleted once that has been taken.
          type: object
          properties:
            action: {type: string}
            reason: {type: string}
            message: {type: string}
            target:
              type: object
              required: [apiVersion, kind, name, uid]
              properties:
                apiVersion: {type: string}
                kind: {type: string}
                name: {type: string}
                uid: {type: string}
                controller: {type: boolean}
                blockOwnerDeletion: {type: boolean}
