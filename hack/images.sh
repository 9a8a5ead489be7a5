#!/usr/bin/env bash
# Packs images for the local cluster from this machine's files, without a container engine or a registry.
# Each NAME is written to $GATEHOUSE_CACHE/images/NAME.tar.
#
#   hack/images.sh operator|operator-race|operator-faulty|released|released-cmd|staged|envoy|client|dns|backend|echo|coredns|pause ...
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
files=$work/files

# add_libraries PROGRAM copies what a dynamically linked program needs.
add_libraries() {
  local library
  for library in $(ldd "$1" 2>/dev/null | grep -o '/[^ ]*' || true); do install -D "$library" "$files$library"; done
}

add_programs() {
  local program
  for program; do
    need "$program" "the image needs it"
    program=$(command -v "$program")
    install "$program" "$files/usr/local/bin"
    add_libraries "$program"
  done
}

# add_operator BUILD_FLAG... builds the source tree in the current directory, and lays out the same paths as the Dockerfile.
add_operator() {
  go build -ldflags "$(linker_flags)" "$@" -o "$files/usr/local/bin" ./cmd/gatehouse
  CGO_ENABLED=0 go build -ldflags "$(linker_flags)" -o "$files/usr/local/bin" ./cmd/gatehouse-agent
  add_libraries "$files/usr/local/bin/gatehouse"
}

# add_faulty_operator builds the operator with a planted bug: it does not raise Envoy's size limit for a direct response,
# so the real Envoy rejects any spec.message above 4 KiB. This way the operator needs no test hook.
add_faulty_operator() {
  local field=MaxDirectResponseBodySizeBytes source
  source=$(grep -rl --include '*.go' --exclude '*_test.go' $field pkg/envoy) || die "cannot plant the bug: pkg/envoy does not set $field"
  grep -v $field "$source" >"$work/faulty.go"
  echo "{\"Replace\": {\"$source\": \"$work/faulty.go\"}}" >"$work/overlay.json"
  add_operator -overlay "$work/overlay.json"
}

# conformance_images NAME prints, as a JSON array, every spelling of the image in the conformance suite's manifests.
conformance_images() {
  local suite
  go -C test/conformance mod download sigs.k8s.io/gateway-api/conformance
  suite=$(go -C test/conformance list -m -f '{{.Dir}}' sigs.k8s.io/gateway-api/conformance)
  echo "[$(sed -n "s|^ *image: \(.*/$1:.*\)|\"\1\"|p" "$suite"/{base,tests}/*.yaml | sort -u | paste -sd,)]"
}

# pack NAME TAGS ENTRYPOINT [USER] writes a one-layer archive. TAGS and ENTRYPOINT are JSON arrays.
pack() {
  tar -C "$files" --sort name --mtime @0 --owner 0 --group 0 --mode a+rX -cf "$work/layer.tar" .
  cat >"$work/config.json" <<JSON
{"architecture": "amd64", "os": "linux",
 "config": {"User": "${4:-65532:65532}", "Entrypoint": $3, "Env": ["PATH=/usr/local/bin"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)"]}}
JSON
  echo "[{\"Config\": \"config.json\", \"RepoTags\": $2, \"Layers\": [\"layer.tar\"]}]" >"$work/manifest.json"
  tar -C "$work" -cf "$cache/images/$1.tar" manifest.json config.json layer.tar
}

mkdir -p "$cache/images"
for name; do
  rm -rf "$files" && mkdir -p "$files/usr/local/bin"
  case $name in
  operator)
    add_operator
    pack "$name" '["localhost/gatehouse:dev"]' '["gatehouse"]'
    ;;
  operator-race)
    CGO_ENABLED=1 add_operator -race
    pack "$name" '["localhost/gatehouse:race"]' '["gatehouse"]'
    ;;
  operator-faulty)
    add_faulty_operator
    pack "$name" '["localhost/gatehouse:faulty"]' '["gatehouse"]'
    ;;
  released) # the latest release, with the same planted bug, so that an upgrade can start from a rolled-back configuration
    unpack_release "$(releases | tail -n 1)" "$work/$name"
    (cd "$work/$name" && add_faulty_operator)
    pack "$name" '["localhost/gatehouse:released"]' '["gatehouse"]'
    ;;
  released-cmd) # the cmd/ of the latest release, compiled against the current pkg/
    unpack_release_commands "$(releases | tail -n 1)" "$work/$name"
    (cd "$work/$name" && add_operator)
    pack "$name" '["localhost/gatehouse:released-cmd"]' '["gatehouse"]'
    ;;
  staged) # the output of hack/stage-release.sh, laid out as by the Dockerfile in its archive
    install "$cache"/release/gatehouse{,-agent} "$files/usr/local/bin"
    pack "$name" '["localhost/gatehouse:v0.0.1-staged"]' '["gatehouse"]'
    ;;
  envoy)
    hack/install.sh envoy
    add_programs envoy
    install -D /etc/ssl/certs/ca-certificates.crt "$files/etc/ssl/certs/ca-certificates.crt"
    # The second tag lets a test change the image.
    pack "$name" '["localhost/gatehouse-envoy:local", "localhost/gatehouse-envoy:other"]' '["envoy"]'
    ;;
  client)
    hack/install.sh test-programs
    add_programs busybox /usr/bin/curl kdig
    pack "$name" '["localhost/gatehouse-client:local"]' '["busybox", "sleep", "2147483647"]'
    ;;
  dns)
    hack/install.sh test-programs
    add_programs knotd
    pack "$name" '["localhost/gatehouse-dns:local"]' '["knotd"]'
    ;;
  backend)
    go build -o "$files/usr/local/bin" ./test/backend
    pack "$name" '["localhost/gatehouse-backend:local"]' '["backend"]'
    ;;
  # These two have the names that the conformance suite's manifests ask for, which the local cluster cannot pull.
  echo)
    go -C test/conformance build -o "$files/usr/local/bin" sigs.k8s.io/gateway-api/conformance/echo-basic
    pack "$name" "$(conformance_images echo-basic)" '["echo-basic"]'
    ;;
  coredns)
    hack/install.sh kubernetes
    add_programs coredns
    pack "$name" "$(conformance_images coredns)" '["coredns"]' 0:0
    ;;
  pause)
    add_programs busybox
    pack "$name" '["localhost/gatehouse-pause:local"]' '["busybox", "sleep", "2147483647"]'
    ;;
  *) die "unknown image $name" ;;
  esac
done
