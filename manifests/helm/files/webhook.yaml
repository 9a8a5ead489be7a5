apiVersion: v1
kind: Service
metadata:
  name: gatehouse-webhook
  namespace: gatehouse-system
spec:
  selector: {app.kubernetes.io/name: gatehouse}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
# The operator adds caBundle, and a path that only the API server knows.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: gatehouse
webhooks:
  - name: check.gatehouse.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      service: {name: gatehouse-webhook, namespace: gatehouse-system}
    rules:
      - apiGroups: [gateway.networking.k8s.io]
        apiVersions: ["*"]
        resources: [httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, backendtlspolicies]
        operations: [CREATE, UPDATE]
      - apiGroups: [gatehouse.dev]
        apiVersions: [v1alpha1]
        resources: [trafficpolicies]
        operations: [CREATE, UPDATE]
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        resources: [ingresses]
        operations: [CREATE, UPDATE]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatehouse-webhook
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [gatehouse]
    verbs: [list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gatehouse-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gatehouse-webhook}
subjects:
  - {kind: ServiceAccount, name: gatehouse, namespace: gatehouse-system}
