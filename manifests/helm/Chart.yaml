apiVersion: v2
name: gatehouse
description: Envoy proxies behind a stable name, routed by Gateway API
type: application
# `make dist` sets version and appVersion.
version: 0.0.0
appVersion: dev
