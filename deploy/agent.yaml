# RBAC cannot narrow a right to one node or one field, so this policy does. It comes before the
# right that it narrows.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: muster-agent
  labels: {app.kubernetes.io/name: muster-agent}
spec:
  failurePolicy: Fail
  # The defaults are written out, or a server-side apply after a client-side one would conflict.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes], scope: "*"}
  matchConditions:
    - name: is-the-agent
      expression: request.userInfo.username == "system:serviceaccount:muster-system:muster-agent"
  variables:
    - name: key
      expression: "'muster.dev/nvlink-groups'"
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
  validations:
    - expression: >-
        object.metadata.name in
        request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([])
      message: the agent may write only the node that its pod runs on
      reason: Forbidden
    - expression: >-
        variables.before.all(key, key == variables.key || key in variables.after) &&
        variables.after.all(key, key == variables.key ||
          (key in variables.before && variables.before[key] == variables.after[key])) &&
        object.spec == oldObject.spec &&
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
      message: the agent may write only the annotation muster.dev/nvlink-groups
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: muster-agent
  labels: {app.kubernetes.io/name: muster-agent}
spec:
  policyName: muster-agent
  validationActions: [Deny]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: muster-agent
  namespace: muster-system
  labels: {app.kubernetes.io/name: muster-agent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-agent
  labels: {app.kubernetes.io/name: muster-agent}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster-agent
  labels: {app.kubernetes.io/name: muster-agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster-agent}
subjects:
  - {kind: ServiceAccount, name: muster-agent, namespace: muster-system}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: muster-agent
  namespace: muster-system
  labels: {app.kubernetes.io/name: muster-agent}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: muster-agent}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: muster-agent}
    spec:
      serviceAccountName: muster-agent
{{agentRuntimeClass}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: nvidia.com/gpu.present, operator: In, values: ["true"]}]
              - matchExpressions: [{key: nvidia.com/gpu.product, operator: Exists}]
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: {{image}}
          args: [agent]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
            # NVIDIA's container runtime then mounts NVML and shows every GPU. None is allocated.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
          resources:
            requests: {cpu: 1m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
