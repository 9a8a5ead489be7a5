# The install for the local cluster, which cannot pull the official Envoy image and has no load balancer.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../../manifests]
patches:
  - target: {kind: Deployment, name: gatehouse}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--envoy-image=localhost/gatehouse-envoy:local"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--gateway-service-type=ClusterIP"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--gateway-address-ranges=192.0.2.0/24"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--ingress-allow-snippets"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--ingress-allowed-hosts=10.200.0.1"}
