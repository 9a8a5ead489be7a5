# The operator's permissions in the namespaces that it serves. docs/security.md gives the reasons.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [role.yaml, binding.yaml]
