# shellcheck shell=bash disable=SC2154 # hack/cluster.sh sets the variables
# The driver for machines with no Docker engine. Each node and the load balancer have their own network, mount and process
# namespaces and no uplink, so ending the first process of one removes all of it.
source "$root/hack/cluster/cgroups.sh"
source "$root/hack/cluster/network.sh"

# pid_in DIRECTORY prints the first process of the node or load balancer that has the directory, and fails if it has ended.
pid_in() {
  local pid
  # The recorded id may by now belong to another program.
  pid=$(cat "$1/pid" 2>/dev/null) && grep -qaE 'cluster/(node|balancer)\.sh' "/proc/$pid/cmdline" 2>/dev/null && echo "$pid"
}

node_pid() { pid_in "$state"; }

# launch DIRECTORY SCRIPT [ARGUMENT] starts a script of hack/cluster in new namespaces.
launch() {
  mkdir -p "$1"
  rm -f "$1"/{ready,has-network}
  (
    enter_cgroups "gatehouse-$cluster_number-${1##*/}"
    echo "$BASHPID" >"$1/pid"
    cd "$1" || exit
    exec setsid unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc "$root/hack/cluster/$2" "${@:3}"
  ) &>>"$1/node.log" </dev/null &
  await_file "$1" has-network $!
}

exists_or_ended() { [ -f "$1" ] || ! kill -0 "$2"; }

# await_file DIRECTORY FILE PID
await_file() {
  await 180 "the cluster; its logs are in $1" exists_or_ended "$1/$2" "$3"
  [ -f "$1/$2" ] || die "the cluster did not start: $(tail -n 1 "$1/node.log"); its logs are in $1"
}

await_ready() { await_file "$1" ready "$(cat "$1/pid")"; }

# plug_in DIRECTORY NAME connects a node to the switch, which is in the load balancer's network.
plug_in() {
  local node switch
  node=$(pid_in "$1")
  switch=$(pid_in "$state/balancer")
  link "$node" uplink "$switch" "$2"
  in_network "$node" ip link set uplink master node0
  in_network "$switch" ip link set "$2" master switch0
}

start_node() {
  ! pid_in "$state/$1" >/dev/null || return 0
  GATEHOUSE_NODES=3 launch "$state/$1" node.sh "${1#node}"
  plug_in "$state/$1" "$1"
  await_ready "$state/$1"
}

# The link goes first. Otherwise the kernel would close the node's connections, which a machine without power cannot do.
stop_node() {
  local pid
  pid=$(pid_in "$state/$1") || return 0
  in_network "$pid" ip link delete uplink
  kill -KILL "$pid"
  remove_cgroups "gatehouse-$cluster_number-$1"
}

# route_to_cluster PID FROM TO adds routes on the first node of one cluster to another, both given by number.
route_to_cluster() {
  local range
  for range in $(ranges_of_cluster "$3"); do
    in_network "$1" ip route add "$range" via "10.200.$3.1" dev "cluster$3" onlink src "10.200.$2.1"
  done
}

join_other_clusters() {
  local number ours theirs
  ours=$(node_pid)
  for number in 0 1 2 3; do
    if [ $number = "$cluster_number" ] || ! theirs=$(pid_in "$(state_of_cluster $number)"); then continue; fi
    # The kernel removes the link to an earlier cluster with this number only some time after that has stopped.
    in_network "$theirs" ip link delete "cluster$cluster_number" 2>/dev/null || true
    link "$ours" "cluster$number" "$theirs" "cluster$cluster_number"
    route_to_cluster "$ours" "$cluster_number" $number
    route_to_cluster "$theirs" $number "$cluster_number"
  done
}

start() {
  [ -d /sys/fs/cgroup/memory ] || die "with no Docker engine the local cluster needs cgroup v1, and this machine has v2: start Docker"
  "$root/hack/install.sh" kubernetes node "${GATEHOUSE_DATASTORE:-etcd}"
  [ "$node_count" = 1 ] || "$root/hack/install.sh" balancer
  "$root/hack/images.sh" pause
  step "Starting the cluster"
  launch "$state" node.sh 1
  await_ready "$state"
  join_other_clusters
  [ "$node_count" != 1 ] || return 0

  # The cluster counts as ready only with all its nodes.
  rm "$state/ready"
  launch "$state/balancer" balancer.sh
  plug_in "$state" node1
  start_node node2
  start_node node3
  touch "$state/ready"
}

stop() {
  local directory pid
  for directory in "$state"/{node3,node2,balancer,}; do
    if pid=$(pid_in "$directory"); then kill -KILL "$pid"; fi
  done
  remove_cgroups
}

load() {
  local directory pid
  for directory in "$state"/{,node2,node3}; do
    pid=$(pid_in "$directory") || continue
    ctr --address "/proc/$pid/root/run/containerd/containerd.sock" --namespace k8s.io images import "$1" >/dev/null
  done
}
