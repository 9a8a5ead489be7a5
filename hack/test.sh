#!/usr/bin/env bash
# Runs one test suite, or with no argument all the suites of `make test`. A suite that cannot run fails, and is never skipped.
#
#   hack/test.sh [unit|envoy|image|e2e|e2e-long|nodes|multicluster|contract|conformance-core|conformance [GO TEST FLAG...]]
#
# A cluster that is already running stays up, but the e2e suite deletes its Ingresses, Gateways and instances.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
need go "see https://go.dev/dl"
need gcc "the race detector needs a C compiler"

# These e2e tests take about ten minutes together, and cannot share the cluster. `make test` leaves them to `make test-long`.
long_tests='^Test(Chaos|Failover|InstallUpgradeAndUninstall|RoutesOutliveTheOperator|AConfigurationThatKillsEnvoyIsRolledBack'
long_tests+='|UDPAndBackendsOutsideTheCluster|DNSSurvivesAKillBetweenSteps|GreedyTenantExhaustsNothing)$'

# go vet is off because `make verify` runs it. Here it would analyse every library again for each set of build flags.
go_test() { go test -vet off -count 1 "$@"; }
race_test() { CGO_ENABLED=1 go_test -race "$@"; }
kube() { hack/cluster.sh run kubectl "$@"; }

# The plugin's packages run without the race detector. They start no goroutine, and recompiling their libraries would take minutes.
unit() {
  local sequential='/(plugin|manifest|kubectl-gatehouse|schemas)$' plain raced profiles
  mapfile -t plain < <(tested_packages | grep -E "$sequential")
  mapfile -t raced < <(tested_packages | grep -Ev "$sequential")
  profiles=$(mktemp -d)
  go_test -coverprofile "$profiles/plain" "${plain[@]}" "$@"
  race_test -coverprofile "$profiles/raced" "${raced[@]}" "$@"
  # Flags can select a subset of the tests, so coverage is checked only when there are none.
  [ $# -gt 0 ] || go run ./hack/coverage "$profiles"/{plain,raced}
  rm -r "$profiles"
}

# cluster_with IMAGE... starts the cluster if necessary, and builds and loads the images.
cluster_with() {
  if ! hack/cluster.sh run true 2>/dev/null; then
    trap '[ $? = 0 ] && hack/cluster.sh down || echo "The cluster stays up for debugging: hack/cluster.sh down removes it." >&2' EXIT
  fi
  hack/cluster.sh up
  step "Building and loading the images"
  hack/images.sh "$@"
  local image
  for image; do hack/cluster.sh load "$cache/images/$image.tar"; done
}

e2e() {
  hack/install.sh kubernetes prometheus helm servers
  hack/stage-release.sh
  cluster_with operator operator-race operator-faulty released released-cmd staged envoy client dns backend
  install "$cache"/release/{gatehouse,kubectl-gatehouse} "$cache/bin"
  go -C test/health build -o "$cache/bin"
  # Download now, because the cluster's network cannot reach a module proxy.
  go mod download
  for version in v1.2.1 v1.4.1; do gateway_api_crds standard $version >/dev/null; done
  # The operator has the race detector. The tests run without it, to leave CPU for the cluster.
  hack/cluster.sh run go test -vet off -tags "grpcnotrace,${e2e_tags:-e2e}" -count 1 -timeout 40m -parallel 5 -v ./test/e2e "$@"
}

conformance() {
  cluster_with operator envoy echo coredns
  go -C test/conformance test -vet off -c -o "$cache/bin/conformance"
  hack/gateway-api.sh experimental
  kube delete --namespace gatehouse-system --ignore-not-found --cascade=foreground deployment/gatehouse
  kube apply -k hack/local/operator
  kube wait --for create gatewayclass/gatehouse --timeout 2m
  kube wait --for condition=Accepted gatewayclass/gatehouse
  # The suite logs every poll, so the log goes to a file and only the results are shown.
  local log=$cache/conformance.log
  hack/cluster.sh run "$cache/bin/conformance" -test.v -test.timeout 40m "$@" >"$log" ||
    { grep -E '^ *--- FAIL|^panic' "$log" && die "the suite failed: see $log"; } || die "the suite did not run: see $log"
  grep -E '^ {0,4}--- PASS' "$log"
}

suite() {
  step "Suite: $1"
  case $1 in
  unit) unit "${@:2}" ;;
  envoy) hack/install.sh envoy servers browser && race_test -tags grpcnotrace,envoy -parallel 5 ./test/envoy "${@:2}" ;;
  image) hack/test-image.sh ;;
  e2e) e2e "${@:2}" ;;
  e2e-long) e2e -run "$long_tests" "${@:2}" ;;
  nodes) GATEHOUSE_NODES=3 e2e_tags=e2e,nodes e2e -run '^TestNodes' "${@:2}" ;;
  multicluster) e2e_tags=e2e,multicluster e2e -run '^TestMultiCluster' "${@:2}" ;;
  # These tests hold the operator to docs/contract.md, and are the ones to run on another kind of API server.
  contract) e2e -run '^Test(API|Children|Spec|Pause|LiveUpdates|NoWritesWhenNothingChanges|Routing|Policies|Platform)$' "${@:2}" ;;
  # The suite expects a TLS mode to be refused unless it is listed as supported.
  conformance-core) conformance -supported-features Gateway,ReferenceGrant,HTTPRoute,GRPCRoute,TLSRoute,TCPRoute,UDPRoute,TLSRouteModeTerminate,TLSRouteModeMixed "${@:2}" ;;
  conformance) conformance "${@:2}" ;;
  *) die "unknown suite $1" ;;
  esac
}

if [ $# -gt 0 ]; then
  suite "$@"
else
  for name in unit envoy image; do suite $name; done
  suite e2e -skip "$long_tests"
  suite conformance-core
fi
