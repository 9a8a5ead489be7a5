# show: Cluster ns/pods:80 standalone
# show: ClusterLoadAssignment ns/pods:80
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [{name: pods, port: 80}]
---
{kind: Service, metadata: {name: pods}, spec: {clusterIP: None, ports: [{port: 80, targetPort: 8080, appProtocol: kubernetes.io/h2c}]}}
