#!/usr/bin/env bash
# Looks up one name or ID in the host's files.
set -eu
if (($# != 2)) || [[ ! $1 =~ ^(passwd|group|shadow)$ ]]; then
	echo "the lab's hosts cannot do this: getent $*" >&2
	exit 1
fi
while IFS= read -r line; do
	IFS=: read -r name _ id _ <<<"$line"
	if [[ $name == "$2" || $1 != shadow && $id == "$2" ]]; then
		echo "$line"
		exit 0
	fi
done <"/etc/$1"
exit 2
