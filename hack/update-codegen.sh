#!/usr/bin/env bash
# Generates everything that is derived from the types in pkg/apis.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
hack/install.sh controller-gen

module=$(go list -m)
export GOBIN=$cache/bin
go mod download k8s.io/code-generator
# shellcheck source=/dev/null
source "$(go list -m -f '{{.Dir}}' k8s.io/code-generator)/kube_codegen.sh"

# This directory is inside the module, so that it compiles against go.mod. The underscore hides it from ./...
scratch=$(mktemp -d "$root/_codegen.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

kube::codegen::gen_helpers --boilerplate /dev/null pkg/apis

# The fake clientset tracks managed fields, for which the apply configurations must carry a schema.
kube::codegen::gen_openapi --boilerplate /dev/null --output-dir "$scratch/main" --output-pkg "$module/main" \
  --extra-pkgs k8s.io/api/core/v1 --extra-pkgs sigs.k8s.io/gateway-api/apis/v1 --extra-pkgs k8s.io/apimachinery/pkg/util/intstr \
  --report-filename "$scratch/report" --update-report pkg/apis
cp hack/openapi-schema.go "$scratch/main"
go run "$scratch"/main/*.go >"$scratch/schema.json"

rm -rf pkg/generated
kube::codegen::gen_client --boilerplate /dev/null --output-dir pkg/generated --output-pkg "$module/pkg/generated" \
  --with-watch --with-applyconfig --applyconfig-openapi-schema "$scratch/schema.json" pkg/apis

# Another kind would add methods to the released interfaces, so later kinds get a clientset of their own.
# The generators choose kinds only by +genclient, so they read a copy of the types in which these kinds alone have it.
mkdir -p "$scratch/platform/pkg"
cp go.mod go.sum "$scratch/platform"
cp -r pkg/apis "$scratch/platform/pkg"
(
  cd "$scratch/platform"
  sed -i '/^\/\/ +genclient$/d; s/+gatehouse:platformclient/+genclient/' pkg/apis/*/*/*.go
  kube::codegen::gen_client --boilerplate /dev/null --output-dir "$root/pkg/generated/platform" --output-pkg "$module/pkg/generated/platform" \
    --plural-exceptions GatewayClassParameters:GatewayClassParameters --with-watch pkg/apis
)

controller-gen crd paths=./pkg/apis/... output:crd:dir="$scratch/crds"
rm -f manifests/crds/*.yaml
for crd in "$scratch"/crds/*.yaml; do
  awk -f hack/bound-int32.awk "$crd" >"manifests/crds/${crd##*/}"
done
go run ./hack/apidoc manifests/crds/*.yaml >docs/api.md

go mod download sigs.k8s.io/gateway-api
gateway_api=$(go list -m -f '{{.Dir}}' sigs.k8s.io/gateway-api)/config/crd/experimental
go run ./hack/schemas manifests/crds/*.yaml "$gateway_api"/gateway.networking.k8s.io_[!v]*.yaml >pkg/manifest/zz_generated.schemas.jsonl

# A chart cannot read files outside its own directory, so it gets copies.
rm -rf manifests/helm/files && mkdir -p manifests/helm/files/{cluster,operator}
cp manifests/operator/{account,deployment,services}.yaml manifests/helm/files/operator
cp manifests/classes/role.yaml manifests/helm/files/classes.yaml
cp manifests/crds/*.yaml manifests/cluster/{ingress-class,replica-policy,user-roles}.yaml manifests/helm/files/cluster
cp manifests/rbac/role.yaml manifests/cluster/route-roles.yaml manifests/webhook/webhook.yaml \
  manifests/monitoring/podmonitor.yaml manifests/helm/files
