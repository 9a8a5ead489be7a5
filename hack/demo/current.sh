# shellcheck shell=bash disable=SC2154,SC2034 # hack/demo.sh sets some variables and uses others
# The demo's setting on the cluster of the current kubeconfig. It needs no root, and no image but the operator's and Envoy's.

namespace=gatehouse-demo
kube() { kubectl "$@"; }

# get SERVICE NAMESPACE PORT CURL_ARGUMENT... sends a request to a Service, through a port that is forwarded for it alone.
get() {
  local forwarder port status=0
  : >"$work/forward.log"
  kubectl port-forward --namespace "$2" "service/$1" ":$3" >"$work/forward.log" 2>&1 </dev/null &
  forwarder=$!
  until [ -s "$work/forward.log" ] || ! kill -0 $forwarder 2>/dev/null; do sleep .1; done
  port=$(sed -n 's/^Forwarding from 127.0.0.1:\([0-9]*\) .*/\1/p' "$work/forward.log")
  [ -n "$port" ] && curl --max-time 5 --noproxy '*' --connect-to "::127.0.0.1:$port" "${@:4}" || status=1
  kill $forwarder 2>/dev/null || true
  wait $forwarder 2>/dev/null || true
  return $status
}

install_operator() {
  need kubectl "the demo talks to the cluster with it"
  need curl "the demo sends its requests with it"
  step "Deploying $image to the cluster of the context $(kubectl config current-context)"
  # The demo must not replace the image or the flags of an operator that somebody relies on.
  if kubectl get deployment/gatehouse --namespace gatehouse-system &>/dev/null && ! kubectl get namespace $namespace &>/dev/null; then
    die "this cluster already has Gatehouse, which the demo would replace"
  fi
  kubectl create namespace $namespace --dry-run=client -o yaml | kubectl apply -f -
  # A laptop's cluster has no load balancer.
  kubectl kustomize manifests | awk -v image="$image" -v envoy="${ENVOY_IMG:-}" '
    { sub(/image: localhost\/gatehouse:dev/, "image: " image); print }
    sub(/--log-format=text/, "--gateway-service-type=ClusterIP") { print; if (envoy && sub(/--gateway.*/, "--envoy-image=" envoy)) print }' |
    kubectl apply -f -
}

# An instance with a message stands in for an application.
start_shop() { sed s/hello/shop/ manifests/examples/hello.yaml | show apply -f -; }

show_dns() { :; } # there is no DNS server to register names in

show_next_steps() {
  step "Gatehouse is still installed"
  cat <<TEXT
Use it:     kubectl get --namespace $namespace gwi,ingresses,gateways,httproutes
Remove it:  kubectl delete namespace $namespace && kubectl delete -k manifests
TEXT
}
