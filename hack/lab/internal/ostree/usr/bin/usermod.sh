#!/usr/bin/env bash
# Sets a password's hash, which is all that Ignition and the daemon ask of usermod here.
set -eu
while (($# > 1)); do
	case $1 in
	-p | --password) hash=$2 ;;
	--root) [[ $2 == / ]] ;;
	*)
		echo "the lab's hosts cannot do this: usermod $1" >&2
		exit 2
		;;
	esac
	shift 2
done
if ! getent passwd "$1" >/dev/null; then
	echo "usermod: user '$1' does not exist" >&2
	exit 6
fi
[[ -v hash ]] || exit 0
umask 777
while IFS=: read -r name old rest; do
	[[ $name != "$1" ]] || old=$hash
	echo "$name:$old:$rest"
done </etc/shadow >/etc/shadow+
mv /etc/shadow+ /etc/shadow
