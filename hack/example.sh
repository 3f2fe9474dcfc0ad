#!/usr/bin/env bash
# Takes examples/stuck-node.yaml, the README's dump, from a lab that has bug 1796599. It needs make tools build, and root.
# It takes a few minutes, since an audit gives the node some time to get its certificate.
set -euo pipefail
cd "$(dirname "$0")/.."

export NODELIFE_LAB_NAME=${NODELIFE_LAB_NAME:-example-$$}
lab=bin/nodelife-lab
dump=$(mktemp)
trap 'rm -f "$dump"; $lab down' EXIT

oc() { $lab exec -- oc --namespace openshift-machine-api "$@"; }

$lab up --platform aws --fault machine-omits-public-dns
machineset=$(oc get machinesets.machine.openshift.io -o name | head -n 1)
replicas=$(oc get "$machineset" -o 'jsonpath={.spec.replicas}')
oc patch "$machineset" --type merge \
  --patch '{"spec": {"replicas": '$((replicas + 1))', "template": {"spec": {"providerSpec": {"value": {"publicIp": true}}}}}}'

kinds=infrastructures,clusterversions,nodes,csr,machineconfigpools,machines.machine.openshift.io,machinesets.machine.openshift.io
for _ in {1..60}; do
  sleep 20
  oc get "$kinds" -o yaml >"$dump"
  status=0
  bin/nodelife audit --from "$dump" >/dev/null || status=$?
  if ((status == 10)); then
    install -m 644 "$dump" examples/stuck-node.yaml
    echo "Now put the output of nodelife audit --from examples/stuck-node.yaml into README.md."
    exit
  fi
done
echo "example: the audit has no finding after 20 minutes" >&2
exit 1
