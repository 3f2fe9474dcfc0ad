#!/usr/bin/env bash
# Names the booted deployment's kernel. The system call, and so the kubelet, still names the one that all hosts share.
set -eu
read -r release machine </usr/lib/ostree-boot/kernel
case ${*:--s} in
-s) echo Linux ;;
-n) hostname ;;
-r) echo "$release" ;;
-m) echo "$machine" ;;
-a) echo "Linux $(hostname) $release #1 SMP $machine GNU/Linux" ;;
*)
	echo "the lab's hosts cannot do this: uname $*" >&2
	exit 1
	;;
esac
