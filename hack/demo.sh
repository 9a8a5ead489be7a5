#!/usr/bin/env bash
# Starts the local cluster, deploys the operator and shows what it does. The cluster stays up.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

kube() { hack/cluster.sh run kubectl "$@"; }
in_client() { kube exec --namespace default client -- "$@"; }

# show ARGUMENT... prints a kubectl command and runs it.
show() {
  echo "\$ kubectl $*"
  kube "$@"
}

answers() { [ "$(in_client curl -sf --max-time 2 http://hello.default.svc)" = "$1" ]; }

# fetch MESSAGE waits for the message first, because a Service may not answer just after its pods become ready.
fetch() {
  await 60 "hello to answer '$1'" answers "$1"
  show exec client -- curl -sS http://hello.default.svc
}

verified() { kube exec -i --namespace default client -- curl "$@" --max-time 2 --cacert /dev/stdin "https://$host/basket" <"$state/shop.crt"; }

registered() { [ -n "$(in_client kdig +short @knot.gatehouse-dns.svc "$1")" ]; }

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
show rollout status --namespace gatehouse-system deployment/gatehouse --timeout 2m
kube wait --for condition=Ready pod/client --timeout 2m >/dev/null

step "Applying a GatewayInstance"
cat manifests/examples/hello.yaml
show apply -f manifests/examples/hello.yaml
show wait --for condition=Ready gwi/hello --timeout 2m
show get gwi,pods

step "Fetching its message from inside the cluster"
fetch hello

step "Changing the message: no pod restarts"
show patch gwi/hello --type merge --patch '{"spec":{"message":"hello again\n"}}'
show wait --for condition=Ready gwi/hello --timeout 1m
fetch "hello again"

step "Deleting its Service: the operator restores it"
show delete service/hello
show wait --for create service/hello --timeout 1m
fetch "hello again"

step "An instance's name is added to DNS, and removed when the instance is deleted"
sed s/hello/brief/ manifests/examples/hello.yaml | show apply -f -
show wait --for condition=Registered gwi/brief --timeout 1m
show exec client -- kdig +noall +answer @knot.gatehouse-dns.svc brief.default.gateways.test
show delete gwi/brief --timeout 1m
! registered brief.default.gateways.test || die "brief.default.gateways.test is still in DNS"
echo "brief.default.gateways.test is gone"

step "An Ingress with an annotation of ingress-nginx, without Gateway API"
cat manifests/examples/ingress.yaml
show apply -f hack/local/shop.yaml -f manifests/examples/ingress.yaml
show wait --for 'jsonpath={.status.loadBalancer.ingress[0].ip}' ingress/store --timeout 2m
store=(--header Host:store.example.com http://gatehouse-ingress.gatehouse-system.svc/shop/basket)
await 60 "the Ingress to answer" in_client curl -sf --max-time 2 "${store[@]}"
show exec client -- curl -sS "${store[@]}"

step "Installing Gateway API: the running operator picks it up"
hack/gateway-api.sh standard
show wait --for create gatewayclass/gatehouse --timeout 1m

step "An HTTPS route to a real backend"
host=edge-gatehouse.default.svc
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 -subj /CN=$host -addext subjectAltName=DNS:$host \
  -keyout "$state/shop.key" -out "$state/shop.crt" 2>/dev/null
kube create secret tls shop-cert --cert "$state/shop.crt" --key "$state/shop.key" --dry-run=client -o yaml | kube apply -f -
cat manifests/examples/https.yaml
show apply -f manifests/examples/https.yaml
show wait --for condition=Programmed gateway/edge --timeout 2m
await 60 "the shop to answer over HTTPS" verified -sf
echo "\$ kubectl exec -i client -- curl --cacert /dev/stdin https://$host/basket <shop.crt"
verified -sS

step "The cluster is still up"
cat <<'TEXT'
Use it:     hack/cluster.sh run kubectl get gwi,ingresses,gateways,httproutes
            hack/cluster.sh run kubectl exec client -- curl -s http://hello.default.svc
Remove it:  hack/cluster.sh down
TEXT
