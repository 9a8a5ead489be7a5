apiVersion: apps/v1
kind: Deployment
metadata:
  name: gatehouse
  labels: {app.kubernetes.io/name: gatehouse}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: gatehouse}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gatehouse}
    spec:
      serviceAccountName: gatehouse
      enableServiceLinks: false
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gatehouse}
      containers:
        - name: gatehouse
          image: localhost/gatehouse:dev
          args: [--log-format=text]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: MEMORY_LIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: "1"}}}
          ports:
            - {name: xds, containerPort: 18000}
            - {name: metrics, containerPort: 8080}
            - {name: webhook, containerPort: 9443}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 1Gi}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gatehouse
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: gatehouse}
