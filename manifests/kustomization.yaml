# The complete installation, with one operator that serves all namespaces.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds/gatehouse.dev_gatewayclassparameters.yaml
  - crds/gatehouse.dev_gatewayinstances.yaml
  - crds/gatehouse.dev_multiclustergateways.yaml
  - crds/gatehouse.dev_trafficpolicies.yaml
  - cluster
  - operator
  - rbac
  - classes
  - webhook
