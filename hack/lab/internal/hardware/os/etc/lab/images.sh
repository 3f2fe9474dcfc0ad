#!/usr/bin/env bash
# Imports the lab's images unless the disk came with them, and keeps a copy for later hosts to start from.
set -eu
root=/var/lib/containerd
[[ ! -e $root/imported ]] || exit 0
ctr --namespace k8s.io images import /var/lib/images.tar
: >"$root/imported"
rm -rf "$root.copy"
cp --archive --link "$root" "$root.copy"
# Only the databases are changed in place.
for database in "$root"/*/*.db; do
	cp --remove-destination "$database" "$root.copy${database#"$root"}"
done
mv "$root.copy" "$root.pristine"
