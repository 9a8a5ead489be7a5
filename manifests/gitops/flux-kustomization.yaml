# This patch for a Flux Kustomization makes an instance that is scaled to 0 count as healthy.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  healthCheckExprs:
    - apiVersion: gatehouse.dev/v1alpha1
      kind: GatewayInstance
      failed: >-
        has(status.conditions) && status.conditions.exists(c, c.type == 'Stalled' && c.observedGeneration == metadata.generation)
      current: >-
        has(status.conditions) && status.observedGeneration == metadata.generation &&
        status.conditions.exists(c, c.type == 'Ready' && (c.status == 'True' || c.reason == 'ScaledToZero'))
