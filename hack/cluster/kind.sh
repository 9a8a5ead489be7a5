# shellcheck shell=bash disable=SC2154 # hack/cluster.sh sets the variables
# The driver for machines with a Docker engine.

node_pid() {
  local pid
  pid=$(docker inspect -f '{{.State.Pid}}' gatehouse-control-plane 2>/dev/null) && [ "$pid" != 0 ] && echo "$pid"
}

start() {
  "$root/hack/install.sh" kind kubernetes
  step "Starting a kind cluster"
  cp "$root/hack/cluster/audit.yaml" "$state/audit/policy.yaml"
  sed "s|AUDIT_DIRECTORY|$state/audit|" "$root/hack/cluster/kind.yaml" |
    kind create cluster --name gatehouse --wait 2m --config -
  # Commands run in the node's network, where the API server is on loopback.
  kubectl config set-cluster kind-gatehouse --server https://127.0.0.1:6443
  touch "$state/ready"
}

stop() { [ ! -f "$state/driver" ] || ! command -v kind >/dev/null || kind delete cluster --name gatehouse; }

load() { kind load image-archive --name gatehouse "$1"; }
