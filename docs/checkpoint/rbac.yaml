# What the job needs in order to answer. RBAC cannot say "its own pod" or "one annotation", so the
# Role lets it patch any pod of its namespace, and the policy, which an administrator applies once
# for the cluster, takes back all but that.
apiVersion: v1
kind: ServiceAccount
metadata: {name: trainer}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: report-checkpoints}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: report-checkpoints}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: report-checkpoints}
subjects:
  - {kind: ServiceAccount, name: trainer}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: report-checkpoints}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
  matchConditions:
    - name: trainers
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:trainer$')
  variables:
    - {name: before, expression: "oldObject.metadata.?annotations.orValue({})"}
    - {name: after, expression: "object.metadata.?annotations.orValue({})"}
  validations:
    - message: a trainer may only change its own pod
      expression: >-
        request.userInfo.extra[?'authentication.kubernetes.io/pod-uid'].orValue([]) ==
        [oldObject.metadata.uid]
    - message: a trainer may only change the annotation muster.dev/last-checkpoint
      expression: >-
        object.spec == oldObject.spec &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        variables.before.all(key, key in variables.after) &&
        variables.after.all(key, key == 'muster.dev/last-checkpoint' ||
                                 variables.before[?key] == variables.after[?key])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: report-checkpoints}
spec:
  policyName: report-checkpoints
  validationActions: [Deny]
