#!/usr/bin/env bash
# Runs go vet, golangci-lint and shellcheck on everything.
set -euo pipefail
cd "$(dirname "$0")/.."

hack/tools.sh lint
PATH="$(hack/tools.sh path):$PATH"
config=$PWD/.golangci.yml

for module in . hack/lab; do
  go -C "$module" vet ./...
  (cd "$module" && golangci-lint run --config "$config" ./...)
done
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
