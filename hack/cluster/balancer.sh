#!/usr/bin/env bash
# The first process of the native cluster's load balancer, whose network also holds the switch between the nodes.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=hack/cluster/network.sh
source "$root/hack/cluster/network.sh"
[ $$ = 1 ] || die "start the cluster with hack/cluster.sh up"

ip link set lo up
ip link add switch0 up type bridge
# A bridge would otherwise change its MAC address whenever a node is plugged in or out.
ip link set switch0 address 02:00:00:00:00:fe
ip address add "$balancer_prefix.1/32" dev switch0
ip address add "${balancer_prefix6}1/128" dev switch0 nodad
ip address add fe80::1/64 dev switch0 nodad
ip route add "$(node_ip 0)/24" dev switch0 src "$balancer_prefix.1"
ip route add "$(node_ip6 0)/64" dev switch0 src "${balancer_prefix6}1"
ip route add default via "$(node_ip 1)"
route_to_pods switch0

# Every address of the two ranges is local.
ip route add local "$balancer_prefix.0/24" dev lo
ip route add local "$balancer_prefix6/112" dev lo
echo 1 >/proc/sys/net/ipv6/ip_nonlocal_bind
touch has-network

test-balancer --ipv4-base "$balancer_prefix.1" --ipv6-base "${balancer_prefix6}1" &
wait
