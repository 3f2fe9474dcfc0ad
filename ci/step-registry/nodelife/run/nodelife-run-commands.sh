#!/bin/bash
set -o errexit -o nounset -o pipefail

# BEGIN settings. A step is one file, so each step that uses the provider holds this block.
export KUBECONFIG="${KUBECONFIG:-${SHARED_DIR}/kubeconfig}"

# ci-operator passes a parameter that the job did not set as an empty variable.
for name in "${!NODELIFE_@}"; do
  [[ -n "${!name}" ]] || unset "${name}"
done

profile="${CLUSTER_PROFILE_DIR:-}"
roles="${NODELIFE_AWS_CONFIG:-/var/run/secrets/aws/config/config}"
case "${CLUSTER_TYPE:-}" in
aws*)
  # Static keys are being retired. Where a profile has none, ci-operator's STS role chain takes their place.
  if [[ -s "${profile}/.awscred" ]]; then
    export AWS_SHARED_CREDENTIALS_FILE="${profile}/.awscred"
  elif [[ -f "${roles}" ]]; then
    export AWS_CONFIG_FILE="${roles}"
  fi
  ;;
azurestack)
  export AZURE_AUTH_LOCATION="${SHARED_DIR}/osServicePrincipal.json"
  [[ ! -f "${profile}/ca.pem" ]] || export NODELIFE_AZURE_CA_FILE="${profile}/ca.pem"
  ;;
azure*)
  [[ ! -f "${profile}/osServicePrincipal.json" ]] || export AZURE_AUTH_LOCATION="${profile}/osServicePrincipal.json"
  ;;
esac
if [[ -f "${SHARED_DIR}/hosts.yaml" ]]; then
  export NODELIFE_BAREMETAL_HOSTS="${SHARED_DIR}/hosts.yaml"
  # The bare-metal lab's DNS names a host after its cluster, whose name only the job's run knows.
  if [[ -z "${NODELIFE_BAREMETAL_DOMAIN:-}" && -f "${SHARED_DIR}/cluster_name" && -f "${profile}/base_domain" ]]; then
    NODELIFE_BAREMETAL_DOMAIN="$(<"${SHARED_DIR}/cluster_name").$(<"${profile}/base_domain")"
    export NODELIFE_BAREMETAL_DOMAIN
  fi
  # Hosts with -a- in their names are spares only if the install left them out for day 2.
  if [[ -z "${NODELIFE_BAREMETAL_SPARES:-}" && "${ADDITIONAL_WORKERS_DAY2:-}" == true ]]; then
    spares="$(sed -nE "s/^[- ] +name: *[\"']?([[:alnum:].-]+-a-[[:alnum:].-]+).*/\\1/p" "${NODELIFE_BAREMETAL_HOSTS}")"
    export NODELIFE_BAREMETAL_SPARES="${spares//$'\n'/,}"
  fi
fi

# Earlier steps write these, and do not expect nounset. nodelife-env.sh is for a job's own settings.
set +o nounset
for file in proxy-conf.sh govc.sh nodelife-env.sh; do
  if [[ -f "${SHARED_DIR}/${file}" ]]; then
    # shellcheck source=/dev/null
    source "${SHARED_DIR}/${file}"
  fi
done
set -o nounset
mkdir -p "${ARTIFACT_DIR}"
# END settings.

ledger=nodelife-ledger.json

# A vSphere UPI install imports the RHCOS template under the OVA's file name.
if [[ -z "${NODELIFE_VSPHERE_TEMPLATE:-}" && -f "${SHARED_DIR}/ova_url.txt" ]]; then
  ova="$(<"${SHARED_DIR}/ova_url.txt")"
  export NODELIFE_VSPHERE_TEMPLATE="${ova##*/}"
fi

# Prowgen gives each job of a test with shard_count the arguments of openshift-tests.
if [[ -n "${SHARD_ARGS:-}" ]]; then
  if [[ ! "${SHARD_ARGS}" =~ ^--shard-count[\ =]([0-9]+)\ +--shard-id[\ =]([0-9]+)$ ]]; then
    echo "SHARD_ARGS is '${SHARD_ARGS}', and not '--shard-count N --shard-id I'." >&2
    exit 2
  fi
  export NODELIFE_SHARD="${BASH_REMATCH[2]}/${BASH_REMATCH[1]}"
fi

named="${NODELIFE_SCENARIOS:-}"
read -r -a scenarios <<<"${named//[,$'\n']/ }"

# An abort brings SIGINT and then SIGTERM. Only the first is passed on, because a second would
# tell nodelife to abandon its cleanup. It goes as SIGTERM: a background job starts deaf to SIGINT.
pid="" signalled="" forwarded=""
stop() {
  signalled=true
  if [[ -n "${pid}" && -z "${forwarded}" ]]; then
    forwarded=true
    kill -TERM "${pid}" 2>/dev/null || true
  fi
}
trap stop INT TERM

nodelife run --allow-disruption "${scenarios[@]}" &
pid=$!
[[ -z "${signalled}" ]] || stop

# A signal ends a wait early, so wait until the process is gone and then ask for its status.
while kill -0 "${pid}" 2>/dev/null; do
  wait "${pid}" || true
done
status=0
wait "${pid}" || status=$?

# The cleanup step has an artifact directory of its own, and needs the ledger if the cluster is gone.
if [[ -f "${ARTIFACT_DIR}/${ledger}" ]]; then
  cp "${ARTIFACT_DIR}/${ledger}" "${SHARED_DIR}/" || echo "The cleanup step will have only the cluster's copy of the ledger."
fi
exit "${status}"
