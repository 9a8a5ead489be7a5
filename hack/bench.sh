#!/usr/bin/env bash
# Runs the benchmarks of docs/performance.md, by default all but soak. It replaces the local cluster, and removes it at the end.
#
#   [BENCH=PATTERN] hack/bench.sh [fleet|envoy|cluster|soak]
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
trap 'hack/cluster.sh down' EXIT

# on_bare_server BENCHMARK [FLAG...] runs a benchmark on a fresh API server, because a bare one has no garbage collector.
on_bare_server() {
  [[ $1 =~ ${BENCH:-.} ]] || return 0
  hack/cluster.sh down
  GATEHOUSE_CLUSTER=native GATEHOUSE_BARE=true hack/cluster.sh up
  hack/cluster.sh run make --silent install >/dev/null
  [[ ! $1 =~ ^(Unrelated|Shadows|Gateways)$ ]] || hack/gateway-api.sh standard
  hack/cluster.sh run "$cache/bin/fleet" -test.bench "^Benchmark$1\$" -test.benchtime 1x "${@:2}"
}

fleet() {
  go build -ldflags "$(linker_flags)" -o "$cache/bin" ./cmd/gatehouse
  go test -tags grpcnotrace,e2e -c -o "$cache/bin/fleet" ./test/fleet
  # The size 1,000 runs three times: it is the reference for the others, and on a shared machine one run in three is an outlier.
  for instances in 100 1000 1000 1000 3000 10000; do
    on_bare_server ProvisionBaseline -instances $instances
    on_bare_server Provision -instances $instances
  done | tee "$cache/provision.txt"
  if [ -s "$cache/provision.txt" ]; then go run ./hack/plot instances <"$cache/provision.txt" >docs/fleet.svg; fi
  on_bare_server Replay
  on_bare_server Gateways
  on_bare_server Settled
  on_bare_server Unrelated
  on_bare_server Shadows
}

envoy() {
  hack/cluster.sh down
  hack/install.sh envoy valgrind servers
  go test -tags grpcnotrace,envoy -run '^$' -bench "${BENCH:-.}" -benchtime 1x -timeout 30m ./test/envoy | tee "$cache/bench-envoy.txt"
  go test -run '^$' -bench "${BENCH:-NewRoute}" ./pkg/translate
}

# cluster [BUILD_TAG [TEST_FLAG...]]
cluster() {
  hack/cluster.sh down
  hack/install.sh wrk servers
  hack/cluster.sh up
  hack/images.sh operator envoy client dns backend
  hack/cluster.sh load "$cache"/images/{operator,envoy,client,dns,backend}.tar
  go test -tags "grpcnotrace,e2e${1:+,$1}" -c -o "$cache/bin/e2e" ./test/e2e
  hack/cluster.sh run env -C test/e2e e2e -test.run '^$' -test.bench "${BENCH:-.}" -test.benchtime 1x -test.timeout 1h "${@:2}" |
    tee "$cache/bench-cluster.txt"
  if grep -qs NewRoute/hosts "$cache/bench-cluster.txt" && grep -qs EnvoyAlone/paths "$cache/bench-envoy.txt"; then
    cat "$cache"/bench-{envoy,cluster}.txt | go run ./hack/plot routes >docs/routes.svg
  fi
}

for part in ${1:-fleet envoy cluster}; do
  case $part in
  fleet) fleet ;;
  envoy) envoy ;;
  cluster) cluster ;;
  soak) BENCH=Soak cluster soak -route-names "${ROUTE_NAMES:-0}" ;;
  *) die "unknown part $part" ;;
  esac
done
