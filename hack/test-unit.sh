#!/usr/bin/env bash
# Runs the unit tests and checks their coverage. It needs only Go, and must keep working in the bash 3.2 of macOS.
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"
need go "see https://go.dev/dl"

profile=$(mktemp)
trap 'rm -f "$profile"' EXIT
tested_packages | xargs go test -vet off -coverprofile "$profile"
go run ./hack/coverage "$profile"
