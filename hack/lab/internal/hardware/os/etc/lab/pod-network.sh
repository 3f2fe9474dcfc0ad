#!/usr/bin/env bash
# As on OpenShift, the CNI configuration appears, and the node turns Ready, only once Services work.
set -eu
table=ip ranges='' routes=''
[[ $API_SERVICE != *:* ]] || table=ip6
for subnet in ${POD_SUBNET//,/ }; do
	anywhere=0.0.0.0/0
	[[ $subnet != *:* ]] || anywhere=::/0
	ranges+="${ranges:+,}[{\"subnet\": \"$subnet\"}]" routes+="${routes:+,}{\"dst\": \"$anywhere\"}"
done
until [[ $(nft list map "$table" kube-proxy service-ips 2>&1) == *"$API_SERVICE "* ]]; do sleep 0.5; done
mkdir -p /run/cni/net.d
# Written in place: containerd does not notice a file that is moved there.
cat >/run/cni/net.d/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {
  "type": "host-local", "dataDir": "/run/cni/ipam", "ranges": [$ranges], "routes": [$routes]}}]}
END
