# The admission webhook. A Kubernetes cluster has one, for an operator that serves all namespaces.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [webhook.yaml]
