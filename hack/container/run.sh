#!/usr/bin/env bash
# run.sh ENGINE COMMAND..., called by lab-host.sh. Runs a command on this checkout in a privileged Debian container.
# ENGINE is podman or docker, with "sudo " before it where that is needed.
set -euo pipefail
cd "$(dirname "$0")/../.."

read -r -a engine <<<"$1"
shift

# These go by name, so that a proxy's password shows in no list of processes.
network=(GOPROXY http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY)
settings=(CI GOSUMDB NODELIFE_TOOLS_MIRROR NODELIFE_TOOLS_SOURCE LABS BUSY_LABS SHARD SAMPLE SEED MEASURES "${!NODELIFE_TEST_@}")
base=${NODELIFE_BASE_IMAGE:-debian:12}
build=(--network host --build-arg "BASE_IMAGE=$base")
# The lab makes a network of its own. The host's network only serves the downloads, and needs no firewall rule.
run=(--rm --interactive --privileged --cgroupns private --network host --workdir "$PWD" --volume "$PWD:$PWD")
# podman allows 2,048 threads by default, which is enough for one lab and not for four.
run+=(--pids-limit -1)
for name in "${network[@]}"; do
  [[ -z ${!name:-} ]] || build+=(--build-arg "$name")
done
passed=
for name in "${network[@]}" "${settings[@]}"; do
  if [[ -n ${!name:-} ]]; then
    run+=(--env "$name")
    passed+=,$name
  fi
done
if [[ ${engine[0]} == sudo && -n $passed ]]; then
  engine=(sudo "--preserve-env=${passed#,}" "${engine[1]}")
fi

if [[ -t 0 && -t 1 ]]; then
  run+=(--tty)
fi
# The caches are in /root, and a failed lab leaves its logs in /tmp. A lab's own directory must not be on overlayfs.
run+=(--volume nodelife-home:/root --volume nodelife-tmp:/tmp --volume /var/lib/nodelife-lab)
if [[ -n ${NODELIFE_TEST_DUMPS:-} ]]; then
  run+=(--volume "$NODELIFE_TEST_DUMPS:$NODELIFE_TEST_DUMPS:ro")
fi
if [[ -f .git ]]; then
  # A worktree's repository is elsewhere, and go build asks git about it.
  repository=$(cd "$(git rev-parse --git-common-dir)" && pwd)
  run+=(--volume "$repository:$repository:ro")
fi

image=localhost/nodelife-lab:$({ echo "$base" && cat hack/container/Containerfile; } | cksum | cut -d' ' -f1)
if ! "${engine[@]}" image inspect "$image" >/dev/null 2>&1; then
  echo "Building $image from $base, once" >&2
  "${engine[@]}" build "${build[@]}" --tag "$image" --file hack/container/Containerfile hack/container >&2
fi
exec "${engine[@]}" run "${run[@]}" "$image" hack/container/inside.sh "$@"
