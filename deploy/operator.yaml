# For people who look after the cluster: queue, explain, snapshot, hold, release, requeue and extend.
# Bind both roles to them. Nobody has either until you do.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: muster-operator
  labels: {app.kubernetes.io/name: muster}
rules:
{{operatorRules}}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: muster-operator
  namespace: muster-system
  labels: {app.kubernetes.io/name: muster}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [muster-decrees]
    verbs: [patch]
---
# The controls write here. Applying this again keeps their entries.
apiVersion: v1
kind: ConfigMap
metadata:
  name: muster-decrees
  namespace: muster-system
  labels: {app.kubernetes.io/name: muster}
