# show: Cluster ns/web:80/35a9503aab0a | outlier_detection
# show: Cluster ns/web:80/35a9503aab0a | common_lb_config
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw}]
  rules:
    - backendRefs: [{name: web, port: 80}]
---
kind: TrafficPolicy
metadata: {name: p}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  outlierDetection: {consecutiveErrors: 5, ejectionTime: 30s, maxEjectionPercent: 50}
