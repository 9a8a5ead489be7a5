#!/usr/bin/env bash
# Builds a release for the e2e suite, as a user would get it. It tags the checkout's files in a temporary repository and clones that.
# $GATEHOUSE_CACHE/release then holds the clone's dist/, unpacked, and docs/example built as a separate module.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
release=$cache/release
origin=(git --git-dir "$work/origin" --work-tree "$root" -c user.name=test -c user.email=test@example.com)
git init --quiet --bare "$work/origin"
"${origin[@]}" add --all
"${origin[@]}" commit --quiet --message staged
"${origin[@]}" tag v0.0.1-staged
git clone --quiet "file://$work/origin" "$work/clone"
make --silent --directory "$work/clone" dist PLATFORMS=linux/amd64 >/dev/null

rm -rf "$release" && mv "$work/clone/dist" "$release"
(cd "$release" && shasum --quiet --check SHA256SUMS && tar -xf gatehouse-*-linux-amd64.tar.gz)

cp -r docs/example "$work/example" && cd "$work/example"
go mod init example.com/consumer 2>/dev/null
go mod edit -replace "gatehouse.dev/gatehouse=$work/clone" -require gatehouse.dev/gatehouse@v0.0.0
go build -mod mod -o "$release/example"
