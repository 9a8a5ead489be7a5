version: "2"
run:
  build-tags: [grpcnotrace, envoy, e2e, nodes, multicluster, soak]
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      # The caller can do nothing about an error from these.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*net/http.Server).Close
        - (*github.com/miekg/dns.Conn).Close
    depguard:
      rules:
        plain-client-go:
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: the operator is built on plain client-go}
        small-agent:
          files: ["**/pkg/agent/*.go", "**/pkg/xds/*.go", "**/pkg/pki/*.go", "**/cmd/gatehouse-agent/*.go"]
          deny:
            - {pkg: k8s.io, desc: the agent runs in every proxy pod and must not link Kubernetes libraries}
    revive:
      enable-default-rules: true
      rules:
        - {name: empty-block, disabled: true}
  exclusions:
    generated: strict
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [gatehouse.dev]
