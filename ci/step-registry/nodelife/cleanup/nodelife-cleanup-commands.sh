#!/bin/bash
set -o errexit -o nounset -o pipefail

# BEGIN settings. A step is one file, so the run and cleanup steps each hold this block.
export KUBECONFIG="${KUBECONFIG:-${SHARED_DIR}/kubeconfig}"
ledger=nodelife-ledger.json

# ci-operator passes a parameter that the job did not set as an empty variable.
for name in "${!NODELIFE_@}"; do
  [[ -n "${!name}" ]] || unset "${name}"
done

if [[ -f "${CLUSTER_PROFILE_DIR:-}/.awscred" && "${CLUSTER_TYPE:-}" == aws* ]]; then
  export AWS_SHARED_CREDENTIALS_FILE="${CLUSTER_PROFILE_DIR}/.awscred"
fi
if [[ -f "${CLUSTER_PROFILE_DIR:-}/osServicePrincipal.json" && "${CLUSTER_TYPE:-}" == azure* ]]; then
  export AZURE_AUTH_LOCATION="${CLUSTER_PROFILE_DIR}/osServicePrincipal.json"
fi
if [[ -f "${SHARED_DIR}/hosts.yaml" ]]; then
  export NODELIFE_BAREMETAL_HOSTS="${SHARED_DIR}/hosts.yaml"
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

if [[ -f "${SHARED_DIR}/${ledger}" ]]; then
  cp "${SHARED_DIR}/${ledger}" "${ARTIFACT_DIR}/"
elif [[ "${KUBECONFIG}" != *:* && ! -s "${KUBECONFIG}" ]]; then
  # Post steps run after a failed install too.
  echo "No cluster was installed, so there is nothing to clean up."
  exit 0
fi

exec nodelife cleanup --artifact-dir "${ARTIFACT_DIR}"
