# show: Cluster ns/web:80
# show: ClusterLoadAssignment ns/web:80
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [{name: web, port: 80}]
