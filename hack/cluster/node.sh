#!/usr/bin/env bash
# The first process of the native cluster. native.sh starts it inside new namespaces.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/../lib.sh"
[ $$ = 1 ] || die "start the cluster with hack/cluster.sh up"
config=$root/hack/cluster
node_ip=10.200.0.1

# daemon PROGRAM ARGUMENT... restarts the program whenever it exits. The chaos test relies on that.
daemon() { while true; do "$@" &>>"$1.log" || sleep .5; done & }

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
  hostname node1
  ip link set lo up
  ip link add node0 up type bridge
  ip address add $node_ip/24 dev node0
  # This route leads nowhere, but a packet to a Service needs a route before kube-proxy's rules rewrite it.
  ip route add default dev node0
  echo 1 >/proc/sys/net/ipv4/ip_forward
}

# One certificate serves the API server and identifies its administrator.
make_credentials() {
  local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
  openssl req -x509 "${key[@]}" -subj /CN=gatehouse-local -days 365 -keyout ca.key -out ca.crt
  openssl req "${key[@]}" -subj /CN=admin/O=system:masters -keyout admin.key |
    openssl x509 -req -CA ca.crt -CAkey ca.key -days 365 -out admin.crt \
      -extfile <(echo "subjectAltName=IP:127.0.0.1,IP:$node_ip,IP:10.96.0.1,DNS:kubernetes.default.svc")
  openssl genrsa -out accounts.key 2048
  kubectl config set-cluster local --server https://$node_ip:6443 --certificate-authority ca.crt --embed-certs
  kubectl config set-credentials admin --client-certificate admin.crt --client-key admin.key --embed-certs
  kubectl config set-context local --cluster local --user admin
  kubectl config use-context local
}

start_api_server() {
  daemon etcd --data-dir /var/lib/etcd
  daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $node_ip \
    --service-cluster-ip-range 10.96.0.0/16 --kubelet-preferred-address-types InternalIP \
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
}

start_node() {
  mkdir /run/cni-config && cp "$config/pods.conflist" /run/cni-config
  daemon containerd --config "$config/containerd.toml" --root "$state/containerd"
  await 30 containerd ctr --namespace k8s.io images import "$cache/images/pause.tar"
  daemon kubelet --config "$config/kubelet.yaml" --kubeconfig kubeconfig --node-ip $node_ip
  # The range includes the node, so that its connections are not masqueraded. Masquerading picks source ports at random,
  # and a pod drops the SYN if it still has an earlier connection from that port in TIME-WAIT.
  daemon kube-proxy --kubeconfig kubeconfig --proxy-mode iptables --cluster-cidr 10.192.0.0/10 \
    --conntrack-max-per-core 0 --oom-score-adj 0
  daemon coredns -conf "$config/Corefile"
  await 90 "the node" kubectl wait --for condition=Ready node/node1 --timeout 2s
  await 30 "the default service account" kubectl get serviceaccount default
}

cd "$state"
mount_private_filesystems
make_network
make_credentials
start_api_server
if [ -z "${GATEHOUSE_BARE:-}" ]; then
  start_controllers
  start_node
fi
touch ready
wait
