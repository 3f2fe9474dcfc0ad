#!/bin/bash
set -o errexit -o nounset -o pipefail

export KUBECONFIG="${KUBECONFIG:-${SHARED_DIR}/kubeconfig}"
if [[ -f "${SHARED_DIR}/proxy-conf.sh" ]]; then
  set +o nounset
  # shellcheck source=/dev/null
  source "${SHARED_DIR}/proxy-conf.sh"
  set -o nounset
fi

refuse() {
  echo "$1" >&2
  exit 11
}
[[ -n "${AUX_HOST:-}" ]] || refuse "The job must set AUX_HOST, the lab's server from which the BMCs fetch images."

# spare prints a key of the first host that the install has left for day 2. The file is a flat list.
spare() {
  awk -v wanted="$1" '
    /^- / { if (host["name"] ~ /-a-/) exit; delete host }
    { key = value = $0; gsub(/^[- ]+|:.*/, "", key); gsub(/^[^:]*: *["\047]?|["\047]?\r?$/, "", value); host[key] = value }
    END { if (host["name"] ~ /-a-/) print host[wanted] }' "${SHARED_DIR}/hosts.yaml"
}
name="$(spare name)" mac="$(spare mac)" disk="$(spare root_device)"
[[ -n "${name}" && -n "${mac}" ]] || refuse "hosts.yaml has no day-2 host with a mac: the job must set ADDITIONAL_WORKERS."

# The image holds the cluster's pull secret and Ignition stub, so it stays out of the artifacts.
work="$(mktemp -d)"
trap 'rm -rf "${work}"' EXIT
cluster="$(<"${SHARED_DIR}/cluster_name")"
oc adm node-image create --dir="${work}" --output-name=node.iso --registry-config="${CLUSTER_PROFILE_DIR}/pull-secret" \
  --mac-address="${mac}" --hostname="${name}.${cluster}.$(<"${CLUSTER_PROFILE_DIR}/base_domain")" ${disk:+"--root-device-hint=deviceName:${disk}"}

# The lab's post steps remove the cluster's directory. Its host key is not in the cluster profile.
scp -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR -i "${CLUSTER_PROFILE_DIR}/ssh-key" \
  "${work}/node.iso" "root@${AUX_HOST}:/opt/html/${cluster}/nodelife.iso"
printf 'export NODELIFE_BAREMETAL_ISO=%q NODELIFE_BAREMETAL_SPARES=%q\n' "http://${AUX_HOST}/${cluster}/nodelife.iso" "${name}" >>"${SHARED_DIR}/nodelife-env.sh"
