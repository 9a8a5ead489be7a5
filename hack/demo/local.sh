# shellcheck shell=bash disable=SC2154,SC2034 # hack/demo.sh sets some variables and uses others
# The demo's setting on the local cluster. Its client is a pod.

namespace=default
kube() { hack/cluster.sh run kubectl "$@"; }

# get SERVICE NAMESPACE PORT CURL_ARGUMENT... sends a request to a Service.
get() { kube exec -i client -- curl --max-time 2 --connect-to "::$1.$2.svc:$3" "${@:4}"; }

install_operator() {
  need go "see https://go.dev/dl"
  step "Starting a real Kubernetes cluster"
  hack/cluster.sh up

  step "Building the operator and packing the images"
  hack/images.sh operator envoy client dns backend
  hack/cluster.sh load "$cache"/images/{operator,envoy,client,dns,backend}.tar

  step "Deploying the operator from manifests/, with a DNS server to register names in"
  kube apply -k hack/local/demo
  kube apply -f hack/local/client.yaml
  # On a second run, the pods of the previous build would otherwise keep running.
  kube delete pods --namespace gatehouse-system --selector app.kubernetes.io/name=gatehouse >/dev/null
  kube wait --for condition=Ready pod/client --timeout 2m >/dev/null
}

start_shop() { show apply -f hack/local/shop.yaml; }

registered() { [ -n "$(kube exec client -- kdig +short @knot.gatehouse-dns.svc "$1")" ]; }

show_dns() {
  step "An instance's name is added to DNS, and removed when the instance is deleted"
  sed s/hello/brief/ manifests/examples/hello.yaml | show apply -f -
  show wait --for condition=Registered gwi/brief --timeout 1m
  show exec client -- kdig +noall +answer @knot.gatehouse-dns.svc brief.default.gateways.test
  show delete gwi/brief --timeout 1m
  ! registered brief.default.gateways.test || die "brief.default.gateways.test is still in DNS"
  echo "brief.default.gateways.test is gone"
}

show_next_steps() {
  step "The cluster is still up"
  cat <<'TEXT'
Use it:     hack/cluster.sh run kubectl get gwi,ingresses,gateways,httproutes
            hack/cluster.sh run kubectl exec client -- curl -s http://hello.default.svc
Remove it:  hack/cluster.sh down
TEXT
}
