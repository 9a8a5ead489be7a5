#!/usr/bin/env bash
# Tests the Dockerfile without a registry: buildah builds it on a stand-in for the Go image, made of this machine's toolchain.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
hack/install.sh buildah test-programs
go mod download

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export BUILDAH_ISOLATION=chroot
tool=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)

# The toolchain and its caches are mounted, not copied: the build then takes seconds.
base=$("${tool[@]}" from scratch)
mkdir -p "$work/base/"{bin,tmp}
cp "$(command -v busybox)" "$work/base/bin/sh"
"${tool[@]}" copy --quiet "$base" "$work/base" /
"${tool[@]}" config --env PATH=/usr/local/go/bin:/bin --env GOMODCACHE=/modules --env GOCACHE=/cache \
  --env GOPROXY=off --env GOTOOLCHAIN=local "$base"
"${tool[@]}" commit --quiet "$base" localhost/go-stand-in >/dev/null
mounts="-v $(go env GOROOT):/usr/local/go:ro -v $(go env GOMODCACHE):/modules -v $(go env GOCACHE):/cache"
make --no-print-directory image IMG=localhost/tested CONTAINER_TOOL="${tool[*]}" \
  BUILD_FLAGS="--quiet --pull-never --build-arg GO_IMAGE=localhost/go-stand-in $mounts"

user=$("${tool[@]}" inspect --type image --format '{{.OCIv1.Config.User}}' localhost/tested)
[ "$user" = 65532:65532 ] || die "the image runs as '$user'"
container=$("${tool[@]}" from --pull-never localhost/tested)
files=$("${tool[@]}" mount "$container")
content=$(cd "$files" && find . -type f | sort | xargs)
[ "$content" = "./usr/local/bin/gatehouse ./usr/local/bin/gatehouse-agent" ] || die "the image holds $content"
# With no libc in the image, only a static program can run.
entrypoint=$("${tool[@]}" inspect --type image --format '{{index .OCIv1.Config.Entrypoint 0}}' localhost/tested)
for program in "$entrypoint" /usr/local/bin/gatehouse-agent; do
  output=$(chroot --userspec "$user" "$files" "$program" --version 2>&1)
  [ "$output" = "${program##*/} $(hack/version.sh)" ] || die "$program printed: $output"
done
echo "ok: the image is static, runs as $user and holds only the two programs"
