# This installs an operator in gatehouse-teams that serves team-a and team-b, with the GatewayClass gatehouse-teams.
# Outside those three namespaces it has only the permissions in ../classes.
# Copy this directory for each operator. Apply the CRDs and ../cluster only once.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [operator, classes, team-a, team-b]
