#!/usr/bin/env bash
# As on OpenShift, the CNI configuration appears, and the node turns Ready, only once Services work.
set -eu
until [[ $(nft list map ip kube-proxy service-ips 2>&1) == *"$API_SERVICE "* ]]; do sleep 0.5; done
mkdir -p /run/cni/net.d
# Written in place: containerd does not notice a file that is moved there.
cat >/run/cni/net.d/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {
  "type": "host-local", "dataDir": "/run/cni/ipam", "subnet": "$POD_SUBNET", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
