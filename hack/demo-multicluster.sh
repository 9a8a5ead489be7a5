#!/usr/bin/env bash
# Starts two local clusters, serves one name from both, and shows a failover. Everything stays up.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
source hack/demo/local.sh

west() { GATEHOUSE_CLUSTER_NUMBER=1 hack/cluster.sh run "$@"; }
addresses() { kube exec client -- kdig +short @knot.gatehouse-dns.svc www.default.gateways.test; }
has_addresses() { [ "$(addresses | wc -l)" = "$1" ]; }

# show ARGUMENT... prints a kubectl command and runs it on the hub.
show() {
  echo "\$ kubectl $*"
  kube "$@"
}

# show_name COUNT waits until the name has that many addresses, and fetches from each.
show_name() {
  await 90 "the name to have $1 addresses" has_addresses "$1"
  for address in $(addresses); do
    echo "www.default.gateways.test has $address, which answers: $(kube exec client -- curl -s --max-time 2 "http://$address")"
  done
}

GATEHOUSE_CLUSTER=native install_operator
hack/gateway-api.sh standard
go build -o "$cache/bin" ./cmd/kubectl-gatehouse

step "Starting a second cluster"
hack/second-cluster.sh

step "Joining both to the first, which is the hub"
show gatehouse join east --member-context local --namespaces default
show gatehouse join west --member-kubeconfig "$(west printenv KUBECONFIG)" --namespaces default

step "Applying one MultiClusterGateway"
cat manifests/examples/multicluster.yaml
show apply -f manifests/examples/multicluster.yaml
show wait --for condition=Ready mcg/global --timeout 3m
show_name 2

step "The proxies in west fail: its node is closed, and their pods are deleted"
west kubectl cordon node1
west kubectl delete pods --selector gatehouse.dev/instance=global --grace-period 1
show_name 1
show gatehouse status global

step "West recovers"
west kubectl uncordon node1
show_name 2

step "Both clusters are still up"
echo "Remove them:  GATEHOUSE_CLUSTER_NUMBER=1 hack/cluster.sh down; hack/cluster.sh down"
