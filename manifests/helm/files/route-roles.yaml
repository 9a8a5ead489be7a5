# These roles add Gateway API and MultiClusterGateways to the built-in ones. docs/security.md shows how to leave them out.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatehouse-routes-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, backendtlspolicies, gateways, listenersets, referencegrants]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatehouse-routes-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, backendtlspolicies]
    verbs: [create, update, patch, delete, deletecollection]
---
# These kinds open ports, or open the namespace to others.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatehouse-routes-admin
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, listenersets, referencegrants]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [gatehouse.dev]
    resources: [multiclustergateways]
    verbs: [create, update, patch, delete, deletecollection]
