#!/usr/bin/env bash
# Prints this checkout's version, which is also valid as a chart version and an image tag:
# v1.2.3 on that tag, v1.2.4-dev.5.gabcdef0 five commits later, and the suffix -dirty if a file differs from the commit.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ ! -e .git ]; then
  echo v0.0.0-unknown
  exit
fi
tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*.[0-9]*.[0-9]*' 2>/dev/null || true)
since=$(git rev-list --count "${tag:+$tag..}HEAD")
version=${tag:-v0.0.0}
if [ "$since" != 0 ]; then
  if [[ $version == *-* ]]; then version+=.; else version=${version%.*}.$((${version##*.} + 1))-; fi
  version+=dev.$since.g$(git rev-parse --short HEAD)
fi
[ -z "$(git status --porcelain)" ] || version+=-dirty
echo "$version"
