kind: Gateway
metadata: {name: gw}
spec:
  allowedListeners: {namespaces: {from: Selector, selector: {matchLabels: {team: shop}}}}
  tls:
    backend: {clientCertificateRef: {name: cert, namespace: other}}
    frontend:
      default: {validation: {caCertificateRefs: [{kind: ConfigMap, name: unused}]}}
      perPort:
        - port: 443
          tls:
            validation:
              mode: AllowInsecureFallback
              caCertificateRefs: [{kind: Secret, name: cert}, {kind: ConfigMap, name: private, namespace: other}]
  listeners:
    - name: https
      port: 443
      protocol: HTTPS
      tls: {certificateRefs: [{name: cert}, {name: private, namespace: other}]}
      allowedRoutes: {namespaces: {from: Selector, selector: {matchExpressions: [{key: team, operator: Exists}]}}}
    - {name: passthrough, port: 444, protocol: TLS, tls: {mode: Passthrough, certificateRefs: [{name: unused}]}}
---
{kind: Namespace, metadata: {name: ns, labels: {team: shop}}}
---
kind: ReferenceGrant
metadata: {name: cert, namespace: other}
spec: {from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: ns}], to: [{kind: Secret, name: cert}]}
---
kind: ListenerSet
metadata: {name: allowed}
spec:
  parentRef: {name: gw}
  listeners: [{name: a, hostname: a.test, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert, namespace: other}, {name: of-set}]}}]
---
kind: ListenerSet
metadata: {name: denied, namespace: other}
spec:
  parentRef: {name: gw, namespace: ns}
  listeners: [{name: b, port: 445, protocol: HTTPS, tls: {certificateRefs: [{name: private}]}}]
---
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: gw, sectionName: https}, {kind: ListenerSet, name: allowed}]
  rules:
    - backendRefs: [{name: a, port: 443}, {name: c, namespace: other, port: 80}]
      filters: [{type: RequestMirror, requestMirror: {backendRef: {name: b, port: 80}}}]
---
{kind: HTTPRoute, metadata: {name: unlabelled, namespace: third}, spec: {parentRefs: [{name: gw, namespace: ns}], rules: [{}]}}
---
kind: BackendTLSPolicy
metadata: {name: a}
spec:
  targetRefs: [{kind: Service, name: a, sectionName: secure}]
  validation: {hostname: a.test, caCertificateRefs: [{kind: Secret, name: cert}, {kind: ConfigMap, name: backend-ca}]}
---
kind: BackendTLSPolicy
metadata: {name: c, namespace: other}
spec: {targetRefs: [{kind: Service, name: c}], validation: {hostname: c.test, caCertificateRefs: [{kind: Secret, name: private}]}}
---
kind: TrafficPolicy
metadata: {name: everything}
spec:
  targetRefs: [{kind: Gateway, name: gw, sectionName: passthrough}, {kind: HTTPRoute, name: shop}]
  jwt: {issuer: login, jwks: {url: "https://login.test/keys", caConfigMap: login-ca}}
  apiKey: {secretRef: {name: keys}}
  basicAuth: {secretRef: {name: users}}
  externalAuth: {backendRef: {name: b, port: 80}}
