#!/usr/bin/env bash
# Manages a real Kubernetes cluster on this machine.
#
#   hack/cluster.sh up                start it, unless it is running
#   hack/cluster.sh run CMD...        run CMD with the first node's network, the kubeconfig and kubectl
#   hack/cluster.sh load TAR...       import image archives on every node
#   hack/cluster.sh stop-node NAME    cut the power of node2 or node3
#   hack/cluster.sh start-node NAME   start it again
#   hack/cluster.sh down              remove it
#
# It uses kind if Docker is running. Otherwise it runs the components as plain processes in separate Linux namespaces.
# GATEHOUSE_CLUSTER=kind or native selects the driver. These variables need the native one:
#
#   GATEHOUSE_NODES=3                 three nodes in two zones, dual-stack, with a load balancer
#   GATEHOUSE_CLUSTER_NUMBER=1..3     a further cluster, which can reach the others. Set it for every command.
#   GATEHOUSE_KUBERNETES=VERSION      another version of Kubernetes. Set it for every command.
#   GATEHOUSE_DATASTORE=kine          kine on SQLite in place of etcd
#   GATEHOUSE_BARE=true               only the API server
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

usage() {
  sed -n '2,18s/^# \{0,1\}//p' "$0" >&2
  exit 2
}

needs_native() {
  [ "${GATEHOUSE_NODES:-1}" != 1 ] || [ "$cluster_number" != 0 ] ||
    [ -n "${GATEHOUSE_KUBERNETES:-}${GATEHOUSE_DATASTORE:-}${GATEHOUSE_BARE:-}" ]
}

choose_driver() {
  if [ -f "$state/driver" ]; then
    cat "$state/driver"
  elif [ -n "${GATEHOUSE_CLUSTER:-}" ]; then
    echo "$GATEHOUSE_CLUSTER"
  elif ! needs_native && timeout 10 docker info &>/dev/null; then
    echo kind
  else
    echo native
  fi
}

# layout describes the settings that cannot change while a cluster runs.
layout() { echo "${GATEHOUSE_NODES:-1} node(s), Kubernetes $kubernetes_version, ${GATEHOUSE_DATASTORE:-etcd}"; }

[ $# -gt 0 ] || usage
[ "$(uname -sm)" = "Linux x86_64" ] || die "the local cluster needs x86-64 Linux; 'make deploy IMG=...' installs into any other cluster"
[ "$(id -u)" = 0 ] || die "the local cluster needs root, to make and enter a network namespace"
[[ ${GATEHOUSE_NODES:-1} =~ ^[13]$ ]] || die "GATEHOUSE_NODES is '$GATEHOUSE_NODES'; it must be 1 or 3"
[[ $cluster_number =~ ^[0-3]$ ]] || die "GATEHOUSE_CLUSTER_NUMBER is '$cluster_number'; it must be from 0 to 3"
[[ ${GATEHOUSE_DATASTORE:-etcd} =~ ^(etcd|kine)$ ]] || die "GATEHOUSE_DATASTORE is '$GATEHOUSE_DATASTORE'; it must be etcd or kine"
export KUBECONFIG=$state/kubeconfig GATEHOUSE_AUDIT_LOG=$state/audit/audit.log

# A driver defines start, stop, load, and node_pid, which fails unless the cluster is running.
driver=$(choose_driver)
case $driver in
native) source "$root/hack/cluster/native.sh" ;;
kind) source "$root/hack/cluster/kind.sh" ;;
*) die "GATEHOUSE_CLUSTER is '$driver'; it must be kind or native" ;;
esac

running() { node_pid || die "the cluster is not running: start it with hack/cluster.sh up"; }

case $1 in
up)
  [ "$driver" = native ] || ! needs_native || die "the kind driver starts only the default cluster"
  if node_pid >/dev/null && [ -f "$state/ready" ]; then
    ! needs_native || [ "$(cat "$state/layout")" = "$(layout)" ] ||
      die "a cluster with $(cat "$state/layout") is running: remove it with hack/cluster.sh down"
    exit
  fi
  stop
  rm -rf "$state" && mkdir -p "$state/audit" && chmod 700 "$state"
  echo "$driver" >"$state/driver"
  layout >"$state/layout"
  start
  ;;
run)
  [ $# -gt 1 ] || usage
  pid=$(running)
  exec nsenter --net="/proc/$pid/ns/net" "${@:2}"
  ;;
load)
  running >/dev/null
  for archive in "${@:2}"; do load "$archive"; done
  ;;
stop-node | start-node)
  running >/dev/null
  [[ ${2:-} =~ ^node[23]$ && -d $state/$2 ]] || die "give node2 or node3, of a cluster that was started with GATEHOUSE_NODES=3"
  "${1/-/_}" "$2"
  ;;
down) stop && rm -rf "$state" ;;
*) usage ;;
esac
