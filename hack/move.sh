#!/usr/bin/env bash
# move.sh ADDRESS gives the repository another address, such as github.com/openshift-eng/nodelife.
# Go installs a module only from the address that it declares. So this rewrites the modules, the imports, the linter's rules and the manual.
set -o errexit -o nounset -o pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

refuse() {
  echo "move: $1" >&2
  exit 2
}

(($# == 1)) || refuse "give the new address, as in hack/move.sh github.com/openshift-eng/nodelife"
old="$(awk '$1 == "module" { print $2 }' go.mod)"
# An address is often pasted from a browser, or from git remote.
new="${1#https://}"
new="${new%/}"
new="${new%.git}"
[[ "${new}" =~ ^[a-z0-9-]+(\.[a-z0-9-]+)+(/[[:alnum:]_][[:alnum:]._-]*)+$ ]] ||
  refuse "'$1' is not an address such as github.com/openshift-eng/nodelife"
[[ "${new}" != "${old}" ]] || refuse "the repository is already at ${old}"
command -v gofmt >/dev/null || refuse "gofmt is not on the PATH: install Go"
changes="$(git status --porcelain)"
[[ -z "${changes}" ]] || refuse "commit or stash your changes first, so that the move is a commit of its own"

count=0
while IFS= read -r -d '' file; do
  # Writing into the file keeps its mode, and sed -i differs between Linux and macOS.
  moved="$(sed "s|${old//./\\.}|${new}|g" "${file}")"
  printf '%s\n' "${moved}" >"${file}"
  count=$((count + 1))
done < <(git grep -z -I --files-with-matches --fixed-strings "${old}")
git diff -z --name-only -- '*.go' | xargs -0 gofmt -w
echo "${count} files now name ${new}. Review them with git diff, and commit."
