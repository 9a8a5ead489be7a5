apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatehouse
rules:
  - apiGroups: [gatehouse.dev]
    resources: [gatewayinstances]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [gatehouse.dev]
    resources: [gatewayinstances/status, gatewayinstances/finalizers, trafficpolicies/status]
    verbs: [update]
  - apiGroups: [gatehouse.dev]
    resources: [trafficpolicies]
    verbs: [list, watch]
  - apiGroups: [gatehouse.dev]
    resources: [multiclustergateways]
    verbs: [get, list, watch, patch]
  - apiGroups: [gatehouse.dev]
    resources: [multiclustergateways/status]
    verbs: [update]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, update]
  - apiGroups: [""]
    resources: [services, secrets]
    verbs: [get, list, watch, create, update]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [listenersets, httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, referencegrants, backendtlspolicies]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - gateways/finalizers
      - gateways/status
      - listenersets/status
      - httproutes/status
      - grpcroutes/status
      - tlsroutes/status
      - tcproutes/status
      - udproutes/status
      - backendtlspolicies/status
    verbs: [update]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses/status]
    verbs: [update]
