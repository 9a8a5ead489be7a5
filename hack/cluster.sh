#!/usr/bin/env bash
# Manages a real one-node Kubernetes cluster on this machine.
#
#   hack/cluster.sh up            start it, unless it is running
#   hack/cluster.sh run CMD...    run CMD with the cluster's network, kubeconfig and kubectl
#   hack/cluster.sh load TAR...   import image archives
#   hack/cluster.sh down          remove it
#
# It uses kind if Docker is running. Otherwise it runs the components as plain processes in separate Linux namespaces.
# GATEHOUSE_CLUSTER=kind or native selects the driver. With native, GATEHOUSE_BARE=true starts only the API server.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

usage() {
  sed -n '2,10s/^# \{0,1\}//p' "$0" >&2
  exit 2
}

choose_driver() {
  if [ -f "$state/driver" ]; then
    cat "$state/driver"
  elif [ -n "${GATEHOUSE_CLUSTER:-}" ]; then
    echo "$GATEHOUSE_CLUSTER"
  elif timeout 10 docker info &>/dev/null; then
    echo kind
  else
    echo native
  fi
}

[ $# -gt 0 ] || usage
[ "$(uname -sm)" = "Linux x86_64" ] || die "the local cluster needs x86-64 Linux; 'make deploy IMG=...' installs into any other cluster"
[ "$(id -u)" = 0 ] || die "the local cluster needs root, to make and enter a network namespace"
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
  if node_pid >/dev/null && [ -f "$state/ready" ]; then exit; fi
  stop
  rm -rf "$state" && mkdir -p "$state/audit" && chmod 700 "$state"
  echo "$driver" >"$state/driver"
  start
  ;;
run)
  [ $# -gt 1 ] || usage
  pid=$(running)
  exec nsenter --net="/proc/$pid/ns/net" "${@:2}"
  ;;
load)
  pid=$(running)
  for archive in "${@:2}"; do load "$pid" "$archive"; done
  ;;
down) stop && rm -rf "$state" ;;
*) usage ;;
esac
