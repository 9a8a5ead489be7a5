# NetworkPolicies for a Kubernetes cluster that denies traffic by default. docs/security.md lists every connection.
# They assume the Gateway in namespace edge with a listener on 80 and on 443, and its backends in namespace shop.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gatehouse, namespace: gatehouse-system}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: gatehouse}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {app.kubernetes.io/managed-by: gatehouse}
      ports: [{port: xds}]
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: metrics}]
    # The API server has no labels to select. The webhook answers nobody else.
    - ports: [{port: webhook}]
  egress:
    # The API server. Policies see its own address and port, which kubectl get endpointslice kubernetes shows.
    - ports: [{port: 443}, {port: 6443}]
    # Kubernetes' DNS, and the server of --dns-server.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gatehouse-proxies, namespace: edge}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/managed-by: gatehouse}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 80}, {port: 443}]
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: metrics}]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: gatehouse-system}
          podSelector:
            matchLabels: {app.kubernetes.io/name: gatehouse}
      ports: [{port: 18000}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # Add any authorization service, identity provider, rate limit store or tracing collector that a policy names.
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: shop}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: from-gatehouse, namespace: shop}
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: edge}
          podSelector:
            matchLabels: {app.kubernetes.io/managed-by: gatehouse}
