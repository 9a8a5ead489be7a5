#!/usr/bin/env bash
# Deploys the operator and shows what it does. Everything stays up.
#
#   hack/demo.sh                          on the local cluster, which it starts
#   [ENVOY_IMG=IMAGE] hack/demo.sh IMAGE  on the cluster of the current kubeconfig, with that image of the operator
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

image=${1:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# A setting defines namespace, kube, get, install_operator, start_shop, show_dns and show_next_steps.
if [ -n "$image" ]; then
  # shellcheck source=hack/demo/current.sh
  source hack/demo/current.sh
else
  source hack/demo/local.sh
fi

# show ARGUMENT... prints a kubectl command and runs it.
show() {
  echo "\$ kubectl $*"
  kube --namespace "$namespace" "$@"
}

# responds WANT SERVICE NAMESPACE PORT CURL_ARGUMENT... keeps the response, and succeeds if it starts with WANT.
responds() { get "${@:2}" -sf <"$work/ca.crt" >"$work/response" && [[ $(cat "$work/response") == "$1"* ]]; }

# fetch takes the same arguments. It waits first, because a Service may not answer just after its pods become ready.
fetch() {
  await 60 "$2 to answer '$1'" responds "$@"
  echo "\$ curl ${*:5}"
  cat "$work/response"
}

need openssl "the demo makes a certificate with it"
host=edge-gatehouse.$namespace.svc
openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=shop -addext "subjectAltName=DNS:$host" \
  -keyout "$work/shop.key" -out "$work/ca.crt" 2>/dev/null

install_operator
kube rollout status --namespace gatehouse-system deployment/gatehouse --timeout 5m

step "Applying a GatewayInstance"
cat manifests/examples/hello.yaml
show apply -f manifests/examples/hello.yaml
show wait --for condition=Ready gwi/hello --timeout 5m
show get gwi,pods

step "Fetching its message"
hello=(hello "$namespace" 80 "http://hello.$namespace.svc")
fetch hello "${hello[@]}"

step "Changing the message: no pod restarts"
show patch gwi/hello --type merge --patch '{"spec":{"message":"hello again\n"}}'
show wait --for condition=Ready gwi/hello --timeout 1m
fetch "hello again" "${hello[@]}"

step "Deleting its Service: the operator restores it"
show delete service/hello
show wait --for create service/hello --timeout 1m
fetch "hello again" "${hello[@]}"

show_dns

step "An Ingress with an annotation of ingress-nginx, which needs no Gateway API"
start_shop
cat manifests/examples/ingress.yaml
show apply -f manifests/examples/ingress.yaml
show wait --for 'jsonpath={.status.loadBalancer.ingress[0].ip}' ingress/store --timeout 2m
fetch shop gatehouse-ingress gatehouse-system 80 http://store.example.com/shop/basket

if ! kube get crd/gateways.gateway.networking.k8s.io &>/dev/null; then
  step "Installing Gateway API: the running operator picks it up"
  need go "it fetches Gateway API's CRDs"
  kube apply --server-side -f "$(gateway_api_crds standard)" >/dev/null
  kube wait --for condition=Established -f "$(gateway_api_crds standard)" >/dev/null
fi
show wait --for create gatewayclass/gatehouse --timeout 1m

step "An HTTPS route to the same backend"
kube create secret tls shop-cert --cert "$work/ca.crt" --key "$work/shop.key" --dry-run=client -o yaml | kube apply --namespace "$namespace" -f -
sed "s/\.default\.svc/.$namespace.svc/" manifests/examples/https.yaml | tee "$work/https.yaml"
show apply -f - <"$work/https.yaml"
show wait --for condition=Programmed gateway/edge --timeout 2m
fetch shop edge-gatehouse "$namespace" 443 --cacert /dev/stdin "https://$host/basket"

show_next_steps
