#!/usr/bin/env bash
# Installs Gateway API's CRDs on the local cluster, by default at the version in go.mod, or removes them with all their objects.
#
#   hack/gateway-api.sh standard|experimental [VERSION]
#   hack/gateway-api.sh remove
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

kube() { hack/cluster.sh run kubectl "$@"; }

case ${1:-} in
standard | experimental)
  files=$(gateway_api_crds "$@")
  kube apply --server-side --force-conflicts -f "$files" >/dev/null
  kube wait --for condition=Established -f "$files" >/dev/null
  ;;
remove) kube get crds -o name | sed -n '/\.gateway\.networking\.k8s\.io$/p' | xargs -r hack/cluster.sh run kubectl delete >/dev/null ;;
*) die "give standard, experimental or remove" ;;
esac
