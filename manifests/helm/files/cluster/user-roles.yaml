apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatehouse-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [gatehouse.dev]
    resources: [gatewayinstances, gatewayinstances/status, gatewayinstances/scale, trafficpolicies, trafficpolicies/status, multiclustergateways]
    verbs: [get, list, watch]
---
# This role cannot write status, because the operator runs the images that are recorded there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatehouse-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [gatehouse.dev]
    resources: [gatewayinstances, trafficpolicies]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [gatehouse.dev]
    resources: [gatewayinstances/scale]
    verbs: [update, patch]
