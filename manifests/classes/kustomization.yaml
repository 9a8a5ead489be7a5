# The operator's permissions on cluster-scoped objects. docs/security.md gives the reasons.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [role.yaml]
