#!/usr/bin/env bash
# inside.sh COMMAND..., called by run.sh in the container. Runs the command, and gives what it wrote to the checkout's owner.
set -euo pipefail

give_back() {
  local dir
  for dir in bin dist nodelife-artifacts; do
    # A Mac's shared folder refuses this, and its files are the user's already.
    [[ ! -d $dir ]] || chown --recursive --silent --reference=. "$dir" || true
  done
}
trap give_back EXIT
# With a handler, bash waits for an interrupted command to take its lab down.
trap : INT TERM

hack/lab-host.sh "$@"
