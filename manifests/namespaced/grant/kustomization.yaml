# This turns the rules of ../../rbac into a Role, and binds it to this operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../rbac]
patches:
  - target: {kind: ClusterRole}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: Role}
  - target: {kind: ClusterRoleBinding}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: replace, path: /roleRef/kind, value: Role}
      - {op: replace, path: /subjects/0/namespace, value: gatehouse-teams}
