#!/usr/bin/env bash
# test.sh [TARGET...] runs make TARGET (default: demo, twice) as a newcomer would: through podman, in a new clone of HEAD,
# on a PATH without Go, conda or apt-get. It needs root on Debian 12, with podman, runc and debootstrap, and pulls no image.
# The base image has this machine's CA certificates, and its micromamba if there is one.
set -euo pipefail
cd "$(dirname "$0")/../.."

for program in podman runc debootstrap; do
  command -v "$program" >/dev/null || { echo "test.sh: first run apt-get install $program" >&2 && exit 2; }
done
(($# > 0)) || set -- demo demo
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export NODELIFE_BASE_IMAGE=localhost/nodelife-debian:12
if ! podman image exists "$NODELIFE_BASE_IMAGE"; then
  debootstrap --variant=minbase bookworm "$work/base" >"$work/debootstrap.log" || { cat "$work/debootstrap.log" >&2 && exit 1; }
  cp -R --parents /usr/local/share/ca-certificates "$work/base"
  if micromamba=$(command -v micromamba); then
    cp "$micromamba" "$work/base/usr/local/bin/"
  fi
  tar -c -C "$work/base" . | podman import --quiet - "$NODELIFE_BASE_IMAGE"
fi

# Debian's podman asks for more open files than a sandbox may give, and its crun refuses a mix of cgroup v1 and v2.
export CONTAINERS_CONF=$work/containers.conf
cat >"$CONTAINERS_CONF" <<END
[containers]
default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=32768:32768"]
[engine]
runtime = "runc"
END

mkdir "$work/path"
ln -s /usr/bin/* "$work/path/"
ln -sf /usr/sbin/* "$work/path/"
rm -f "$work"/path/{go,gofmt,conda,micromamba,apt,apt-get,docker}
git clone --quiet . "$work/clone"
chown -R nobody "$work/clone"

for target; do
  SECONDS=0
  PATH=$work/path make -C "$work/clone" "$target"
  echo "test.sh: make $target took $SECONDS s"
done
if find "$work/clone" ! -user nobody | grep .; then
  echo "test.sh: the checkout's owner does not own those files" >&2
  exit 1
fi
