#!/usr/bin/env bash
# Checks that a program written against the released Go API still compiles.
#
#   check.sh             compare the checkout with the release in released.tar.gz
#   check.sh record REF  make that file from a commit
#
# The release's source is kept as a file, so that the check needs no git history. apidiff's own export files are 50 times larger.
set -euo pipefail
cd "$(dirname "$0")/../.."

released=hack/api/released.tar.gz
module=github.com/nodelife/nodelife

if [[ ${1:-} == record ]]; then
  git archive --output "$released" "${2:?give the commit of the release}" -- . \
    ':!*_test.go' ':!*/testdata/*' ':!docs' ':!hack' ':!*.md' ':!.*'
  exit
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
GOBIN=$work go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
mkdir "$work/release"
tar -xzf "$released" -C "$work/release"

# apidiff names each internal package that it ignores, so its messages are shown only if it fails.
apidiff() { "$work/apidiff" -m "$@" "$module" 2>"$work/log" || { cat "$work/log" >&2 && return 1; }; }
(cd "$work/release" && apidiff -w "$work/api")
apidiff -incompatible "$work/api" >"$work/changes"

if ! diff <(grep '^- ' hack/api/exceptions.txt | sort) <(grep '^- ' "$work/changes" | sort) >&2; then
  echo "The lines with > break the released API. Those with < are in hack/api/exceptions.txt, and no longer apply." >&2
  exit 1
fi
