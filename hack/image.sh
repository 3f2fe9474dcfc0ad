#!/usr/bin/env bash
# Builds ci/Containerfile with buildah, and runs the binary from the image. It needs root, and pulls nothing.
# The builder is this machine's own files with the settings of OpenShift's Go builders. The base is empty.
set -o errexit -o nounset -o pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if ((EUID != 0)) || ! command -v buildah >/dev/null; then
  echo "image: this needs root and buildah: install buildah, and use sudo env \"PATH=\$PATH\" make image" >&2
  exit 1
fi

work="$(mktemp -d)"
trap 'rm -rf "${work}"' EXIT
export BUILDAH_ISOLATION=chroot
buildah=(buildah --root "${work}/images" --runroot "${work}/run" --storage-driver vfs)

# stand_in NAME DIRECTORY [OPTION...] makes an image of a directory, with options of buildah config.
stand_in() {
  local container
  container="$("${buildah[@]}" from scratch)"
  "${buildah[@]}" copy --quiet "${container}" "$2" /
  "${buildah[@]}" config "${@:3}" "${container}"
  "${buildah[@]}" commit --quiet --rm "${container}" "$1" >/dev/null
}

mkdir -p "${work}"/{builder,base}/tmp "${work}/context"
chmod 1777 "${work}"/{builder,base}/tmp
for link in /bin /lib /lib64; do
  [[ ! -L "${link}" ]] || cp -P "${link}" "${work}/builder/"
done
stand_in localhost/builder "${work}/builder" --env GOFLAGS=-mod=vendor --env "PATH=$(go env GOROOT)/bin:/usr/bin" \
  --env "GOMODCACHE=$(go env GOMODCACHE)" --env "GOCACHE=$(go env GOCACHE)" --env "GOPROXY=$(go env GOPROXY)" --env "GOSUMDB=$(go env GOSUMDB)"
stand_in localhost/base "${work}/base" --env PATH=/usr/bin

# CI builds from a clone, which has no ignored files.
git ls-files -z --cached --others --exclude-standard | tar --null -cf - -T - | tar -C "${work}/context" -xf -
mounts=(--volume /usr:/usr:ro --volume /etc/ssl:/etc/ssl:ro --volume "$(go env GOROOT):$(go env GOROOT):ro")
for cache in "$(go env GOMODCACHE)" "$(go env GOCACHE)"; do
  mounts+=(--volume "${cache}:${cache}")
done
"${buildah[@]}" build --pull-never "${mounts[@]}" --tag localhost/nodelife --file "${work}/context/ci/Containerfile" \
  --build-arg BUILDER_IMAGE=localhost/builder --build-arg BASE_IMAGE=localhost/base --build-arg VERSION=v0.0.0-image "${work}/context"

container="$("${buildah[@]}" from --pull-never localhost/nodelife)"
version="$("${buildah[@]}" run "${container}" -- nodelife version)"
if [[ "${version}" != "nodelife v0.0.0-image" ]]; then
  echo "image: the binary does not know its version: ${version}" >&2
  exit 1
fi
"${buildah[@]}" run "${container}" -- nodelife list
