#!/usr/bin/env bash
# Installs Gateway API's CRDs on the local cluster, at the version in go.mod, or removes them with all their objects.
#
#   hack/gateway-api.sh standard|experimental|remove
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

kube() { hack/cluster.sh run kubectl "$@"; }

go mod download sigs.k8s.io/gateway-api
crds=$(go list -m -f '{{.Dir}}' sigs.k8s.io/gateway-api)/config/crd

# files CHANNEL lists the CRDs. It omits the admission policy that forbids changing channels, and the kinds outside the main API group.
files() { find "$crds/$1" -name 'gateway.networking.k8s.io_*' ! -name '*_vap_*' | paste -sd,; }

case ${1:-} in
standard | experimental)
  kube apply --server-side --force-conflicts -f "$(files "$1")" >/dev/null
  kube wait --for condition=Established -f "$(files "$1")" >/dev/null
  ;;
remove) kube delete --ignore-not-found -f "$(files standard)" >/dev/null ;;
*) die "give standard, experimental or remove" ;;
esac
