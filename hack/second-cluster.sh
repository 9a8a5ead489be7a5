#!/usr/bin/env bash
# Starts a second local cluster with Gatehouse and Gateway API, for the demo and the tests of several clusters. The images must be built.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
export GATEHOUSE_CLUSTER_NUMBER=1

hack/cluster.sh up
hack/cluster.sh load "$cache"/images/{operator,envoy}.tar
hack/gateway-api.sh standard
hack/cluster.sh run kubectl apply -k hack/local/operator >/dev/null
hack/cluster.sh run kubectl wait --for create gatewayclass/gatehouse --timeout 2m >/dev/null
