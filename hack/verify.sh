#!/usr/bin/env bash
# Runs every check that needs no cluster.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
need go "see https://go.dev/dl"
hack/install.sh linters
modules=(test/conformance test/health test/identity)

step "shellcheck"
shellcheck --external-sources .ci/run hack/*.sh hack/cluster/*.sh hack/demo/*.sh

step "go vet"
go vet -tags grpcnotrace,envoy,e2e,nodes,multicluster,soak ./...
for module in "${modules[@]}"; do go -C "$module" vet ./...; done

step "golangci-lint"
# golangci-lint caches findings with the absolute paths of their files, and reads those files to apply its exclusions.
# With a cache that another checkout filled, it would report excluded findings once that checkout is gone.
GOLANGCI_LINT_CACHE=$cache/golangci-lint/$(cksum <<<"$root" | cut -d ' ' -f 1)
export GOLANGCI_LINT_CACHE
golangci-lint run
for module in "${modules[@]}"; do (cd "$module" && golangci-lint run); done

step "Imports and deprecated identifiers"
go run ./hack/imports

step "Generated files and go.mod"
hack/verify-codegen.sh
go mod tidy -diff
for module in "${modules[@]}"; do go -C "$module" mod tidy -diff; done

step "The CRDs are compatible with each release"
go run ./hack/crdcheck test/released/*/crds manifests/crds

step "The Go API is compatible with each release"
hack/verify-api.sh
