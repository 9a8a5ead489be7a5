# What a hub needs in a member. `kubectl gatehouse join` applies the same objects.
# Bind gatehouse-hub-write in each namespace that may use the member, or with a ClusterRoleBinding for all.
apiVersion: v1
kind: ServiceAccount
metadata: {name: gatehouse-hub, namespace: gatehouse-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gatehouse-hub-read}
rules:
  - {apiGroups: [gateway.networking.k8s.io], resources: [gateways], verbs: [get, list, watch]}
  - {apiGroups: [gatehouse.dev], resources: [gatewayinstances], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gatehouse-hub-write}
rules:
  - {apiGroups: [gateway.networking.k8s.io], resources: [gateways], verbs: [create, update, delete]}
  - {apiGroups: [gatehouse.dev], resources: [gatewayinstances], verbs: [create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gatehouse-hub-read}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gatehouse-hub-read}
subjects:
  - {kind: ServiceAccount, name: gatehouse-hub, namespace: gatehouse-system}
