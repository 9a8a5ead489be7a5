# Apply these and the CRDs once for each Kubernetes cluster, however many operators it runs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [ingress-class.yaml, replica-policy.yaml, route-roles.yaml, user-roles.yaml]
