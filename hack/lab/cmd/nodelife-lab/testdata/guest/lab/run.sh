#!/usr/bin/env bash
# What the guest of TestCgroupV2 does. The test looks for each check's name on the console.
set -u

check() {
	if "${@:2}"; then echo "passed: $1"; else echo "FAILED: $1"; fi
	echo "$(cut -d' ' -f1 /proc/uptime) s since the guest started"
}

# A node's disk goes in TMPDIR.
node=(unshare --net env NODELIFE_TEST_GUEST=true TMPDIR=/var/lib /lab/test -test.v -test.run '^TestCgroupV2$')

check "a node under systemd" "${node[@]}"
check "systemd's processes stay in their groups" test ! -e /sys/fs/cgroup/init

# Docker and podman start a privileged container in this way: its processes are in the root of a cgroup namespace.
runc run --detach --bundle /lab/container container
check "a node in a container" runc exec container "${node[@]}"
check "a later exec into the container" runc exec container true

# The power goes as soon as this script ends. Setting the terminal's mode waits for its output to be sent.
stty -F /dev/console sane
