# One operator and the objects that it needs in its own namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gatehouse-system
resources: [namespace.yaml, account.yaml, deployment.yaml, services.yaml]
