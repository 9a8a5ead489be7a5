# This patch for Argo CD's ConfigMap adds a health check. Without it, Argo CD reports no health for a GatewayInstance.
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  resource.customizations.health.gatehouse.dev_GatewayInstance: |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.observedGeneration == obj.metadata.generation then
        conditions[condition.type] = condition
      end
    end
    local paused, ready = conditions.Paused, conditions.Ready
    local passing = {Pending = true, Progressing = true, NoReadyProxy = true, Deleting = true, OperatorOutsideCluster = true}
    if paused and paused.status == "True" then
      return {status = "Suspended", message = paused.message}
    elseif not ready then
      return {status = "Progressing", message = "The operator has not acted on this generation"}
    elseif ready.status == "True" or ready.reason == "ScaledToZero" then
      return {status = "Healthy", message = ready.message}
    end
    return {status = passing[ready.reason] and "Progressing" or "Degraded", message = ready.message}
