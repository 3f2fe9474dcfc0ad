#!/usr/bin/env bash
# Says at once, before anything is fetched or built, if this machine cannot run the lab.
set -euo pipefail

if [[ $(uname -s) != Linux ]]; then
  echo "The lab needs Linux: use a Linux VM. The suite itself runs anywhere; see make build and make test-unit." >&2
  exit 2
fi
if ((EUID != 0)); then
  echo "The lab needs root, to make namespaces and run kubelets: use sudo env \"PATH=\$PATH\" make ..." >&2
  exit 2
fi
