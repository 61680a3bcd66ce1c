apiVersion: v1
kind: ServiceAccount
metadata:
  name: muster
  namespace: muster-system
  labels: {app.kubernetes.io/name: muster}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster
  labels: {app.kubernetes.io/name: muster}
rules:
{{clusterRules}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: muster
  labels: {app.kubernetes.io/name: muster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: muster}
subjects:
  - {kind: ServiceAccount, name: muster, namespace: muster-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: muster
  namespace: muster-system
  labels: {app.kubernetes.io/name: muster}
rules:
{{namespaceRules}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: muster
  namespace: muster-system
  labels: {app.kubernetes.io/name: muster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: muster}
subjects:
  - {kind: ServiceAccount, name: muster, namespace: muster-system}
