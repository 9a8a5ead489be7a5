#!/usr/bin/env bash
# Records in test/released/VERSION this checkout's commit, its CRDs, and what its operator stores for the demo's instances.
# The private keys in those samples belong to a cluster that this script removes.
#
#   hack/record-release.sh VERSION
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
out=test/released/${1:?give the version, as in v0.1.0}
[ ! -e "$out" ] || die "$out exists, and a release never changes"
[ -z "$(git status --porcelain)" ] || die "the checkout has uncommitted changes, which the recorded commit would lack"

kube() { hack/cluster.sh run kubectl "$@"; }

hack/cluster.sh down
hack/demo.sh
kube patch gwi/hello --type merge --patch '{"spec": {"replicas": 2, "pod": {"labels": {"team": "a"}}, "service": {"annotations": {"team": "a"}}}}'
kube apply -f - <<'YAML'
apiVersion: gatehouse.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: shop}
spec: {targetRefs: [{kind: HTTPRoute, name: shop}], rateLimits: [{requests: 10, per: Second}], retry: {}}
YAML
kube wait --for 'jsonpath={.status.ancestors[0].conditions[0].status}=True' trafficpolicy/shop
kube wait --for condition=Ready gwi --all --timeout 2m
kube wait --for condition=Saved gwi --all

mkdir -p "$out"
git rev-parse HEAD >"$out/commit"
cp -r manifests/crds "$out"
kube get gwi/hello deployment/hello service/hello secret/hello-proxy pdb/hello -o yaml >"$out/hello.yaml"
kube get gwi/edge-gatehouse secret/edge-gatehouse-proxy trafficpolicy/shop -o yaml >"$out/edge.yaml"
kube get --namespace gatehouse-system secret/gatehouse-ca -o yaml >"$out/authority.yaml"
kube exec client -- kdig +noall +answer @knot.gatehouse-dns.svc _gatehouse.hello.default.gateways.test TXT >"$out/owner.zone"
hack/cluster.sh down
