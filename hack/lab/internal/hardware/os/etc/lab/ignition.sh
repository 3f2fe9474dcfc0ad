#!/usr/bin/env bash
# A first boot: the real Ignition fetches the host's config, and writes its files and units.
set -euo pipefail
shopt -s extglob

# Ignition relabels what it writes, and the lab has no SELinux.
mkdir -p /etc/selinux /run/ignition/bin
echo SELINUXTYPE=targeted >/etc/selinux/config
printf '#!/bin/sh\ncat >/dev/null\n' >/run/ignition/bin/setfiles
chmod +x /run/ignition/bin/setfiles

# Never another platform, which would call a metadata address, and never the stage that partitions disks.
for stage in fetch files; do
	IGNITION_CONFIG_FILE=/etc/lab/user-data.ign IGNITION_WRITE_AUTHORIZED_KEYS_FRAGMENT=true PATH=$PATH:/run/ignition/bin \
		/usr/lib/dracut/modules.d/30ignition/ignition -platform file -root / -stage "$stage" -log-to-stdout 2>&1 |
		while IFS= read -r line; do
			[[ $line == DEBUG* ]] || echo "ignition[$$]: ${line#+([A-Z])*( ): }" # as a real console shows it
		done
done

# Ignition enables units by a preset, which systemd applies only if the host has no machine ID yet.
preset=/etc/systemd/system-preset/20-ignition.preset
[[ ! -e $preset ]] || sed -n 's/^enable //p' "$preset" | xargs --no-run-if-empty systemctl --root=/ --quiet enable
rm -r /etc/selinux /run/ignition* /etc/lab/user-data.ign
