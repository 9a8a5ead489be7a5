apiVersion: v2
name: gatehouse
description: Envoy proxies behind a stable name, routed by Gateway API
type: application
# The CRDs' validation rules need this version.
kubeVersion: ">=1.32.0-0"
keywords: [envoy, gateway-api, ingress]
# `make dist` sets version and appVersion.
version: 0.0.0
appVersion: dev
