#!/usr/bin/env bash
# Answers the real daemon under the names of RHCOS's tools, for a host that has one deployment and no packages.
# Whatever would change the operating system fails, so that it cannot pass for done.
set -eu
case "${0##*/} $*" in
"rpm-ostree status --json") echo '{"deployments": [{"booted": true, "checksum": "lab", "version": "lab"}]}' ;;
"rpm-ostree status") echo "State: idle" ;;
"rpm-ostree kargs" | "rpm-ostree cleanup -"[pr] | "ostree "*" config set "*) ;;
"rpm -qf "*)
	echo "file $2 is not owned by any package"
	exit 1
	;;
"logger "*) exec systemd-cat --identifier=root ;;
*)
	echo "the lab's hosts cannot do this: ${0##*/} $*" >&2
	exit 1
	;;
esac
