#!/usr/bin/env bash
# The first process of a node of the native cluster. native.sh starts it inside new namespaces, with the node's number.
# Node 1 also runs the control plane.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=hack/cluster/network.sh
source "$root/hack/cluster/network.sh"
[ $$ = 1 ] || die "start the cluster with hack/cluster.sh up"
config=$root/hack/cluster
node=$1
control_plane_ip=$(node_ip 1)

# daemon PROGRAM ARGUMENT... restarts the program whenever it exits. The chaos test relies on that.
daemon() { while true; do "$@" &>>"$1.log" || sleep .5; done & }

# with_ipv6 IPV4 IPV6 prints a list of both values on a cluster with several nodes, and otherwise the first.
with_ipv6() { if [ "$node_count" = 1 ]; then echo "$1"; else echo "$1,$2"; fi; }

mount_private_filesystems() {
  local hierarchy directory tunable
  mount --make-rshared /
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while IFS=: read -r _ hierarchy _; do
    [ -n "$hierarchy" ] || continue
    directory=/sys/fs/cgroup/${hierarchy#name=}
    mkdir "$directory"
    mount -t cgroup -o "${hierarchy/name=/none,name=}" cgroup "$directory"
  done </proc/self/cgroup
  for directory in /run /var/log /var/lib; do mount -t tmpfs tmpfs $directory; done

  # The kubelet would change these sysctls for the whole machine. It sees copies that already have the values it wants.
  for tunable in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    directory=$(mktemp -d -p /run)
    echo "${tunable#*=}" >"$directory/value"
    mount --bind "$directory/value" "/proc/sys/${tunable%=*}"
  done
}

make_network() {
  hostname "node$node"
  ip link set lo up
  ip link add node0 up type bridge
  ip link set node0 address "02:00:00:00:00:0$node"
  ip address add "$(node_ip "$node")/24" dev node0
  echo 1 >/proc/sys/net/ipv4/ip_forward
  if [ "$node" = 1 ]; then
    # This route leads nowhere, but a packet to a Service needs a route before kube-proxy's rules rewrite it.
    ip route add default dev node0
  else
    ip route add default via "$control_plane_ip"
  fi
  [ "$node_count" != 1 ] || return 0

  # Only the pods' bridge may apply kube-proxy's rules. On node0, a packet for another node's pod would be dropped as a hairpin.
  # Each network namespace has its own copy of these settings.
  echo 0 | tee /proc/sys/net/bridge/bridge-nf-call-ip{,6}tables >/dev/null
  ip link add cni0 address "02:00:00:00:01:0$node" type bridge nf_call_iptables 1 nf_call_ip6tables 1

  echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
  echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
  ip address add "$(node_ip6 "$node")/64" dev node0 nodad
  ip -6 route add default dev node0
  ip route add "$balancer_prefix.0/24" via "$balancer_prefix.1" dev node0 onlink
  ip route add "$balancer_prefix6/112" via fe80::1 dev node0
  route_to_pods node0 "$node"
}

# One certificate serves the API server and identifies its administrator.
make_credentials() {
  local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
  openssl req -x509 "${key[@]}" -subj /CN=gatehouse-local -days 365 -keyout ca.key -out ca.crt
  openssl req "${key[@]}" -subj /CN=admin/O=system:masters -keyout admin.key |
    openssl x509 -req -CA ca.crt -CAkey ca.key -days 365 -out admin.crt \
      -extfile <(echo "subjectAltName=IP:127.0.0.1,IP:$control_plane_ip,IP:$service_prefix.1,DNS:kubernetes.default.svc")
  openssl genrsa -out accounts.key 2048
  kubectl config set-cluster local --server "https://$control_plane_ip:6443" --certificate-authority ca.crt --embed-certs
  kubectl config set-credentials admin --client-certificate admin.crt --client-key admin.key --embed-certs
  kubectl config set-context local --cluster local --user admin
  kubectl config use-context local
}

start_api_server() {
  case ${GATEHOUSE_DATASTORE:-etcd} in
  etcd) daemon etcd --data-dir /var/lib/etcd ;;
  kine) daemon kine --listen-address 127.0.0.1:2379 --metrics-bind-address 0 --endpoint 'sqlite:///var/lib/kine.db?_journal=WAL&_busy_timeout=30000' ;;
  esac
  daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$control_plane_ip" \
    --service-cluster-ip-range "$(with_ipv6 "$service_prefix.0/16" "$service_range6")" --kubelet-preferred-address-types InternalIP \
    --tls-cert-file admin.crt --tls-private-key-file admin.key --client-ca-file ca.crt \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    --authorization-mode RBAC --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --audit-policy-file "$config/audit.yaml" --audit-log-path "$GATEHOUSE_AUDIT_LOG"
  await 90 "the API server" kubectl get --raw /readyz
}

start_controllers() {
  daemon kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 \
    --service-account-private-key-file accounts.key --root-ca-file ca.crt --kube-api-qps 200 --kube-api-burst 400 \
    --horizontal-pod-autoscaler-sync-period 2s
  daemon kube-scheduler --kubeconfig kubeconfig --leader-elect=false --secure-port 0
  DNS_ADDRESS=$control_plane_ip daemon coredns -conf "$config/Corefile"
}

write_cni_config() {
  local ranges routes
  ranges=$(with_ipv6 "[{\"subnet\": \"$(pod_range "$node")\"}]" "[{\"subnet\": \"$(pod_range6 "$node")\"}]")
  routes=$(with_ipv6 '{"dst": "0.0.0.0/0"}' '{"dst": "::/0"}')
  mkdir /run/cni-config
  sed "s|\"RANGES\"|$ranges|; s|\"ROUTES\"|$routes|" "$config/pods.conflist" >/run/cni-config/pods.conflist
}

start_node() {
  local zones=(zone-a zone-a zone-b) labels=
  [ "$node_count" = 1 ] || labels=topology.kubernetes.io/zone=${zones[node - 1]}
  write_cni_config
  daemon containerd --config "$config/containerd.toml" --root "$PWD/containerd"
  await 30 containerd ctr --namespace k8s.io images import "$cache/images/pause.tar"
  daemon kubelet --config "$config/kubelet.yaml" --kubeconfig "$KUBECONFIG" --cluster-dns "$control_plane_ip" \
    --node-ip "$(with_ipv6 "$(node_ip "$node")" "$(node_ip6 "$node")")" --node-labels "$labels"
  # The range includes the nodes, so that their connections are not masqueraded. Masquerading picks source ports at random,
  # and a pod drops the SYN if it still has an earlier connection from that port in TIME-WAIT.
  daemon kube-proxy --kubeconfig "$KUBECONFIG" --proxy-mode iptables --cluster-cidr "$(with_ipv6 10.192.0.0/10 fd10::/16)" \
    --conntrack-max-per-core 0 --oom-score-adj 0
  await 90 "the node" kubectl wait --for condition=Ready "node/node$node" --timeout 2s
  await 30 "the default service account" kubectl get serviceaccount default
}

mount_private_filesystems
make_network
touch has-network
if [ "$node" = 1 ]; then
  make_credentials
  start_api_server
  [ -n "${GATEHOUSE_BARE:-}" ] || start_controllers
fi
[ -n "${GATEHOUSE_BARE:-}" ] || start_node
touch ready
wait
