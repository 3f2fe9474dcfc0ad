#!/usr/bin/env bash
# Runs a command where the lab can run: on this machine if it is fit, and otherwise in a Debian container.
# If neither will do, it names all that is missing, before anything is fetched or built.
#
#   hack/lab-host.sh make demo   what make demo does
#   hack/lab-host.sh bash        a shell in which to use the lab by hand
#
# NODELIFE_CONTAINER    podman or docker, or none to stay on this machine
# NODELIFE_BASE_IMAGE   stands for debian:12, such as a mirror's copy of it
#
# macOS has bash 3, so this script and container/run.sh use nothing newer.
set -euo pipefail
cd "$(dirname "$0")/.."

if (($# == 0)); then
  echo "usage: hack/lab-host.sh COMMAND..." >&2
  exit 2
fi
command=$*
system=$(uname -s)
# shellcheck disable=SC1090 # the file only sets variables
distribution=$(. "${OS_RELEASE:-/etc/os-release}" 2>/dev/null && echo "${ID:-linux} ${VERSION_ID:-testing}") || distribution=$system

has() { command -v "$1" >/dev/null; }
at_least() { [[ $(printf '%s\n' "$1" "$2" | sort -V | head -n 1) == "$2" ]]; }
is_root() { [[ $(id -u) == 0 ]]; }
# missing WHAT MEND
missing() { printf '  - %s: %s\n' "$1" "$2"; }

# check_machine KERNEL MEMORY_BYTES judges the machine that the lab would run on, which on a Mac is the engine's.
check_machine() {
  # The first build takes 3 GB. Each lab takes 1.4 GB.
  local megabytes=$((${NODELIFE_LABS_AT_ONCE:-1} * 1400 + 2000))
  at_least "$1" 5.13 || missing "Linux $1 is older than 5.13" "use a newer system, such as RHEL 9"
  if (($2 / 1000000 < megabytes)); then
    local mend="run fewer labs at once, with LABS=1"
    [[ $system != Darwin ]] || mend="podman machine set --memory $((megabytes + 1000)) while it is stopped, or Docker Desktop's settings"
    missing "it has $(($2 / 1000000)) MB of memory, and needs $megabytes" "$mend"
  fi
}

# The nodes are made from the machine's own packages. Other releases of Ubuntu divide those differently.
distribution_fits() {
  case $distribution in
  "debian 1"[2-9] | "ubuntu 24.04") ;;
  *) return 1 ;;
  esac
}

check_go() {
  local needed found
  needed=$(awk '$1 == "go" { print $2 }' go.mod)
  if ! has go; then
    local mend="install Go $needed or later from go.dev/dl"
    [[ -z ${SUDO_USER:-} ]] || mend="sudo resets PATH, so use sudo env \"PATH=\$PATH\" $command"
    missing "go is not on PATH" "$mend"
    return
  fi
  # Within the checkout, go would fetch a newer toolchain before it answered.
  found=$(cd / && GOTOOLCHAIN=local go env GOVERSION)
  found=${found#go}
  if at_least "$found" "$needed"; then
    return
  elif ! at_least "$found" 1.21; then
    missing "Go $found is too old" "install Go $needed or later from go.dev/dl"
  elif [[ $(cd / && go env GOTOOLCHAIN) == local ]]; then
    missing "Go $found is older than $needed, and may not fetch that" "export GOTOOLCHAIN=auto"
  fi
}

# check_direct prints what this machine lacks for the lab.
check_direct() {
  if ! distribution_fits; then
    missing "$distribution is not Debian 12 or later, or Ubuntu 24.04" "use a container"
    return
  fi
  if ! is_root; then
    missing "the lab needs root" "sudo env \"PATH=\$PATH\" $command"
  elif ! unshare --net --mount true 2>/dev/null; then
    missing "root may not make namespaces here" "start this container with --privileged"
  fi
  check_go
  has apt-get || missing "apt-get is not on PATH" "export PATH=\$PATH:/usr/bin"
  has curl || missing "curl is not installed" "sudo apt-get install curl"
  if [[ $command == "make test" || $command == "make test-long" ]] && ! has micromamba && ! has conda; then
    python3 -c 'import ensurepip' 2>/dev/null || missing "the EC2 emulator needs Python's venv" "sudo apt-get install python3-venv"
  fi
  local dir=${NODELIFE_LAB_DIR:-/var/lib/nodelife-lab}
  while [[ ! -d $dir ]]; do
    dir=$(dirname "$dir")
  done
  if [[ $(stat --file-system --format %T "$dir") == overlayfs ]]; then
    missing "$dir is on overlayfs" "export NODELIFE_LAB_DIR=DIR, with a directory on a volume"
  fi
  check_machine "$(uname -r)" "$(($(getconf _PHYS_PAGES) * $(getconf PAGE_SIZE)))"
}

# engine_command ENGINE prints how to reach a rootful ENGINE. On a Mac, root is within the engine's own machine.
engine_command() {
  if [[ $system != Linux ]] || is_root; then
    echo "$1"
  elif [[ $1 == docker && $(docker info --format '{{.SecurityOptions}}' 2>/dev/null || echo rootless) != *rootless* ]]; then
    echo docker
  else
    echo "sudo $1"
  fi
}

# check_engine COMMAND prints what an installed engine lacks for the lab.
check_engine() {
  local format start answer kernel memory mode
  if [[ $1 == *podman ]]; then
    format='{{.Host.Kernel}} {{.Host.MemTotal}} {{if .Host.Security.Rootless}}rootless{{end}}'
    start="podman machine init --rootful --memory 8192 && podman machine start"
    [[ $system != Linux ]] || start="$1 info shows why"
  else
    format='{{.KernelVersion}} {{.MemTotal}} {{.SecurityOptions}}'
    start="start Docker Desktop"
    [[ $system != Linux ]] || start="sudo systemctl start docker"
  fi
  if ! answer=$($1 info --format "$format" 2>/dev/null); then
    missing "$1 does not answer" "$start"
    return
  fi
  read -r kernel memory mode <<<"$answer"
  if [[ $mode == *rootless* ]]; then
    local mend="docker context use default"
    [[ $1 != *podman ]] || mend="podman machine stop && podman machine set --rootful && podman machine start"
    missing "$1 is rootless" "$mend"
  fi
  check_machine "$kernel" "$memory"
}

install_podman() {
  case $distribution in
  Darwin) echo "brew install podman && podman machine init --rootful --memory 8192 && podman machine start" ;;
  debian* | ubuntu*) echo "sudo apt-get install podman" ;;
  *) echo "sudo dnf install podman" ;;
  esac
}

# A node takes about 13 inotify instances, and a stock kernel gives root 128. Kubelets then fail with "too many open files".
raise_inotify_limit() {
  local limit=${INOTIFY_LIMIT:-/proc/sys/fs/inotify/max_user_instances} enough=2048
  if (($(<"$limit") < enough)) && [[ -w $limit ]]; then
    echo "Raising fs.inotify.max_user_instances from $(<"$limit") to $enough, until the next boot" >&2
    echo "$enough" >"$limit"
  fi
}

run_direct() {
  raise_inotify_limit
  NODELIFE_ON_LAB_HOST=true exec "$@"
}

case ${NODELIFE_CONTAINER:-} in
"") engines="docker podman" ;;
docker | podman) engines=$NODELIFE_CONTAINER ;;
none) engines= ;;
*) echo "NODELIFE_CONTAINER must be podman, docker or none, not $NODELIFE_CONTAINER" >&2 && exit 2 ;;
esac

direct_lacks=$(check_direct)
may_be_direct=true
[[ ${NODELIFE_CONTAINER:-none} == none ]] || may_be_direct=false
# The lab is tested on Debian 12. The other systems that fit get the container where there is an engine.
if $may_be_direct && [[ -z $direct_lacks && $distribution == "debian 12" ]]; then
  run_direct "$@"
fi

engine_lacks=
for engine in $engines; do
  if has "$engine"; then
    engine=$(engine_command "$engine")
    lacks=$(check_engine "$engine")
    [[ -n $lacks ]] || exec hack/container/run.sh "$engine" "$@"
    engine_lacks+=$lacks$'\n'
  fi
done
if $may_be_direct && [[ -z $direct_lacks ]]; then
  run_direct "$@"
fi

{
  echo "The lab cannot run here yet."
  if [[ -n $engines ]]; then
    echo "To run it in a container:"
    printf %s "$engine_lacks"
    [[ $engines != *podman ]] || has podman || missing "podman is not installed" "$(install_podman)"
    [[ $engines != docker ]] || has docker || missing "docker is not installed" "unset NODELIFE_CONTAINER"
  fi
  if [[ -z $engines ]] || { $may_be_direct && distribution_fits; }; then
    echo "To run it directly on this machine:"
    echo "$direct_lacks"
  fi
} >&2
exit 2
