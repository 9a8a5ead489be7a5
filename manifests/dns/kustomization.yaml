# This component mounts the Secret gatehouse-dns-key, whose entry "key" is the TSIG key.
# Your overlay must add --dns-server and --dns-zone.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: gatehouse}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --dns-key-file=/etc/gatehouse-dns/key}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value: [{name: dns-key, mountPath: /etc/gatehouse-dns, readOnly: true}]
      - op: add
        path: /spec/template/spec/volumes
        value: [{name: dns-key, secret: {secretName: gatehouse-dns-key}}]
