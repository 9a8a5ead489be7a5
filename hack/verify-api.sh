#!/usr/bin/env bash
# Checks the Go API under pkg/ against each release in test/released: every exported identifier must stay compatible,
# and the release's own cmd/ must still compile.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
hack/install.sh apidiff

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
packages=$(go list -m)/pkg

# export_api DIRECTORY FILE writes the API of a source tree. apidiff holds every library in memory, so it gets the default GOGC.
export_api() { (cd "$1" && GOGC=100 apidiff -m -w "$2" "$packages"); }

# without_renamed_types drops each change that only replaces a type of another package by the type that it is now an alias of.
# apidiff follows an alias only within its own package, and the two signatures are identical to the compiler.
without_renamed_types() {
  local renames change before
  renames=$(grep -H '^type \w* = \w*$' pkg/*/deprecated.go |
    sed -E 's#^(.*)/deprecated.go:type (\w+) = (\w+)$#s|\1\\.\2\\b|\1.\3|g#')
  while read -r change; do
    if [[ $change =~ :\ changed\ from\ (.*)\ to\ (.*)$ ]]; then
      before=$(sed "$renames" <<<"${BASH_REMATCH[1]}")
      [ "$before" != "${BASH_REMATCH[2]}" ] || continue
    fi
    echo "$change"
  done
}

for version in $(releases); do
  # Reading a tree takes a while, and a release never changes.
  commit=$(release_commit "$version")
  released_api=$cache/api/$commit-$(go env GOVERSION)-$(cksum <hack/tools/go.sum | cut -d' ' -f1)
  if [ ! -f "$released_api" ]; then
    unpack_release "$version" "$work/$version"
    export_api "$work/$version" "$work/released.api"
    mkdir -p "$cache/api"
    mv "$work/released.api" "$released_api"
  fi
  [ -f "$work/current.api" ] || export_api "$root" "$work/current.api"

  # apidiff exits with 0 whatever it finds, and names each internal package on stderr.
  changes=$(apidiff -m -incompatible "$released_api" "$work/current.api" 2>"$work/stderr") || die "apidiff failed: $(cat "$work/stderr")"
  changes=$(without_renamed_types <<<"$changes")
  [ -z "$changes" ] || die "these changes break the API of $version. Keep the old identifiers in the package's deprecated.go.
$changes"

  unpack_release_commands "$version" "$work/$version-cmd"
  # This compiles the programs without linking them.
  go -C "$work/$version-cmd" list -export ./cmd/... >/dev/null || die "the cmd/ of $version does not compile against the current pkg/"
  echo "ok: compatible with $version"
done
