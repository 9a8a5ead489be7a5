#!/usr/bin/env bash
# Fails if hack/update-codegen.sh would change a file. It works on a copy and leaves the checkout alone.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -a "$root"/{go.mod,go.sum,hack,pkg,manifests,docs} "$copy"
"$copy/hack/update-codegen.sh" >/dev/null

for directory in pkg manifests docs; do
  diff -ruN "$root/$directory" "$copy/$directory" || die "generated files are stale: run ./hack/update-codegen.sh"
done
