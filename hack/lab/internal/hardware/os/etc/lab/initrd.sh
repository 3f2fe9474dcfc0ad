#!/usr/bin/env bash
# What a kernel and an initramfs would do for a host that had its own. runc refuses to mount
# over /proc, so the parts of the shared kernel that a node must not touch are hidden here.
set -eu
# shellcheck source=/dev/null
. /etc/lab/host.env

hostname --file /etc/hostname
ip link set lo up
ip link set eth0 up
# shellcheck disable=SC2153 # host.env sets it.
ip address add "$ADDRESS" dev eth0
ip route add default via "$ROUTER"
echo 1 >/proc/sys/net/ipv4/ip_forward
if [[ -v ADDRESS6 ]]; then
	# Looking for duplicates would hold up every pod's start by a second or two.
	echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
	echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
	ip address add "$ADDRESS6" dev eth0 nodad
	ip route add default via "$ROUTER6"
fi

mkdir -p /run/kernel/net
mount --bind /proc/sys/net /run/kernel/net
mount --bind -o ro /proc/sys /proc/sys
mount --move /run/kernel/net /proc/sys/net
private() {
	echo "$2" >"/run/kernel/${1##*/}"
	mount --bind "/run/kernel/${1##*/}" "/proc/sys/$1"
}
private kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
# The kubelet insists on these values.
private vm/overcommit_memory 1
private vm/panic_on_oom 0
private kernel/panic 10
private kernel/panic_on_oops 1
private kernel/keys/root_maxkeys 1000000
private kernel/keys/root_maxbytes 25000000
mount --bind /usr/lib/ostree-boot/cmdline /proc/cmdline
mknod /dev/kmsg c 1 3 # the null device

mount --bind /sys/class/net /run/kernel/net
mount -t tmpfs -o mode=755 tmpfs /sys/class
mkdir -p /sys/class/net /sys/class/dmi/id
mount --move /run/kernel/net /sys/class/net
echo "$UUID" >/sys/class/dmi/id/product_uuid

if [[ -e /etc/lab/user-data.ign ]]; then
	bash /etc/lab/ignition.sh
	# It exits as the kernel would on a reboot, if the config asks for another deployment.
	/usr/local/lab/nodelife-lab internal machine-config-daemon-firstboot
fi

for rules in /etc/nftables/*.nft; do
	[[ ! -e $rules ]] || nft --file "$rules"
done

mount --make-rshared /
exec /usr/lib/systemd/systemd --unit=multi-user.target
