#!/usr/bin/env bash
# Builds the release archives and their checksums into dist/.
#   VERSION       the version to stamp (default: git describe)
#   DIST_TARGETS  OS/ARCH pairs, separated by spaces or commas
#   DIST_DIR      where the archives go
set -o errexit -o nounset -o pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

version="${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}"
targets="${DIST_TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}"
out="${DIST_DIR:-dist}"

usage() {
  echo "dist: $1" >&2
  exit 2
}
[[ "${version}" =~ ^[[:alnum:]._+-]+$ ]] || usage "VERSION may hold only letters, digits and ._+-, not '${version}'"
for target in ${targets//,/ }; do
  [[ "${target}" =~ ^[a-z0-9]+/[a-z0-9]+$ ]] || usage "'${target}' in DIST_TARGETS is not OS/ARCH, such as linux/amd64"
done

work="$(mktemp -d)"
trap 'rm -rf "${work}"' EXIT
cp -R LICENSE examples "${work}/"
# Under these names the binary is a plugin of oc, and completes that plugin's arguments.
ln -s nodelife "${work}/oc-nodelife"
ln -s nodelife "${work}/oc_complete-nodelife"
mkdir "${work}/archives" "${work}/completions"

# The completions are the same for every target, and only this machine's binary can print them.
CGO_ENABLED=0 go build -o "${work}/native" ./e2e/cmd/nodelife
for shell in bash fish zsh; do
  "${work}/native" completion "${shell}" >"${work}/completions/nodelife.${shell}"
done

# The archives should not carry the builder's account.
owner=(--uid 0 --gid 0)
[[ "$(tar --version)" != *GNU* ]] || owner=(--owner 0 --group 0)

for target in ${targets//,/ }; do
  archive="nodelife_${version}_${target/\//_}.tar.gz"
  echo "building ${out}/${archive}"
  GOOS="${target%/*}" GOARCH="${target#*/}" hack/release-binary.sh "${work}/nodelife" "${version}"
  COPYFILE_DISABLE=1 tar -czf "${work}/archives/${archive}" "${owner[@]}" -C "${work}" \
    nodelife oc-nodelife oc_complete-nodelife LICENSE completions examples
done

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
(cd "${work}/archives" && "${checksum[@]}" nodelife_*.tar.gz >SHA256SUMS)

# Earlier archives go only now, so that a failed build leaves a set that matches its checksums.
mkdir -p "${out}"
rm -f "${out}"/nodelife_*.tar.gz
mv "${work}"/archives/* "${out}/"
cat "${out}/SHA256SUMS"
