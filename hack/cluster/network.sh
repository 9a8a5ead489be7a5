# shellcheck shell=bash disable=SC2154,SC2034 # hack/lib.sh sets some variables, and the scripts that source this file use others
# The addresses of the native cluster. Each cluster has its own, so that clusters can reach each other.

node_count=${GATEHOUSE_NODES:-1}

# These functions take the number of a node, which starts at 1.
node_ip() { echo "10.200.$cluster_number.$1"; }
node_ip6() { echo "fd10:$cluster_number:200::$1"; }
pod_range() { echo "10.$((244 + cluster_number)).$((64 * ($1 - 1))).0/18"; }
pod_range6() { echo "fd10:$cluster_number:244:$1::/64"; }

service_prefix=10.$((96 + cluster_number)).0
service_range6=fd96:$cluster_number::/112

# The load balancer is outside kube-proxy's --cluster-cidr, or its connections would not count as external.
balancer_prefix=198.18.$cluster_number
balancer_prefix6=fd18:$cluster_number::

# ranges_of_cluster NUMBER prints the IPv4 ranges of a cluster's nodes, pods, Services and load balancer.
ranges_of_cluster() { echo "10.200.$1.0/24 10.$((244 + $1)).0.0/16 10.$((96 + $1)).0.0/16 198.18.$1.0/24"; }

# route_to_pods DEVICE [NODE] adds a route to the pods of each node, except to those of the given one.
route_to_pods() {
  local node
  for ((node = 1; node <= node_count; node++)); do
    [ "$node" != "${2:-}" ] || continue
    ip route add "$(pod_range $node)" via "$(node_ip $node)" dev "$1"
    ip route add "$(pod_range6 $node)" via "$(node_ip6 $node)" dev "$1"
  done
}

# in_network PID COMMAND... runs the command in the network namespace of a process.
in_network() { nsenter --net="/proc/$1/ns/net" "${@:2}"; }

# link PID DEVICE PID DEVICE joins two network namespaces by a pair of devices, of which none appears on this machine's network.
link() {
  in_network "$1" ip link add "$2" type veth peer name "$4" netns "$3"
  in_network "$1" ip link set "$2" up
  in_network "$3" ip link set "$4" up
}
