kind: Gateway
metadata: {name: gw}
spec:
  allowedListeners: {namespaces: {from: All}}
  listeners:
    - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
    - {name: second, port: 81, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
---
{kind: HTTPRoute, metadata: {name: admin, namespace: a}, spec: {parentRefs: [{name: gw, namespace: ns, sectionName: http}], hostnames: [admin.test], rules: [{matches: [{path: {value: /app}}]}]}}
---
{kind: TrafficPolicy, metadata: {name: admin, namespace: a}, spec: {targetRefs: [{kind: HTTPRoute, name: admin}], addressRules: {allow: [10.0.0.0/8]}}}
---
{kind: HTTPRoute, metadata: {name: wildcard, namespace: a}, spec: {parentRefs: [{name: gw, namespace: ns, sectionName: http}], hostnames: ["*.a.test"], rules: [{}]}}
---
{kind: HTTPRoute, metadata: {name: wiki, namespace: a}, spec: {parentRefs: [{name: gw, namespace: ns, sectionName: http}], hostnames: [wiki.test], rules: [{}]}}
---
{kind: HTTPRoute, metadata: {name: alone, namespace: a}, spec: {parentRefs: [{name: gw, namespace: ns, sectionName: http}], hostnames: [alone.test], rules: [{}]}}
---
{kind: HTTPRoute, metadata: {name: login, namespace: b}, spec: {parentRefs: [{name: gw, namespace: ns, sectionName: http}], hostnames: [admin.test], rules: [{matches: [{path: {value: /app/login}}]}]}}
---
{kind: HTTPRoute, metadata: {name: beneath, namespace: b}, spec: {parentRefs: [{name: gw, namespace: ns, sectionName: http}], hostnames: [x.a.test, b.test], rules: [{}]}}
---
{kind: HTTPRoute, metadata: {name: hostless, namespace: c}, spec: {parentRefs: [{name: gw, namespace: ns}], rules: [{matches: [{path: {value: /c}}]}]}}
---
{kind: HTTPRoute, metadata: {name: acme}, spec: {parentRefs: [{name: gw, sectionName: second}], hostnames: [alone.test], rules: [{matches: [{path: {value: /acme}}]}]}}
---
{kind: ListenerSet, metadata: {name: takeover, namespace: b}, spec: {parentRef: {name: gw, namespace: ns}, listeners: [{name: wiki, port: 80, protocol: HTTP, hostname: wiki.test}]}}
