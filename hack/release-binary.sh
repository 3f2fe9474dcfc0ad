#!/usr/bin/env bash
# release-binary.sh OUT VERSION builds nodelife as the archives and the image ship it: static, stripped, and with its version.
# OUT is absolute, or relative to the checkout. GOOS and GOARCH choose another system.
set -o errexit -o nounset -o pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if (($# != 2)); then
  echo "usage: release-binary.sh OUT VERSION" >&2
  exit 2
fi

# The linker ignores a variable that it cannot find. So Go names the package, wherever the repository is hosted.
package="$(go list ./framework/internal/version)"
CGO_ENABLED=0 go build -ldflags "-s -w -X ${package}.stamp=$2" -o "$1" ./e2e/cmd/nodelife
