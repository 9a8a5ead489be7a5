apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: store
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: /$2
spec:
  ingressClassName: gatehouse
  rules:
    - host: store.example.com
      http:
        paths:
          - path: /shop(/|$)(.*)
            pathType: ImplementationSpecific
            backend: {service: {name: shop, port: {number: 80}}}
