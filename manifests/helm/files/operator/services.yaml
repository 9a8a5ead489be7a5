# This Service selects both replicas. The standby does not listen, so an agent that reaches it reconnects immediately.
apiVersion: v1
kind: Service
metadata:
  name: gatehouse-xds
spec:
  ipFamilyPolicy: PreferDualStack
  selector: {app.kubernetes.io/name: gatehouse}
  ports:
    - {name: xds, port: 18000, targetPort: xds}
---
apiVersion: v1
kind: Service
metadata:
  name: gatehouse-metrics
  labels: {app.kubernetes.io/name: gatehouse}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: gatehouse}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
