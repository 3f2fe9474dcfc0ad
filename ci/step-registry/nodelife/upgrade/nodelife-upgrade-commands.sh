#!/bin/bash
set -o errexit -o nounset -o pipefail

export KUBECONFIG="${KUBECONFIG:-${SHARED_DIR}/kubeconfig}"
if [[ -f "${SHARED_DIR}/proxy-conf.sh" ]]; then
  set +o nounset
  # shellcheck source=/dev/null
  source "${SHARED_DIR}/proxy-conf.sh"
  set -o nounset
fi
mkdir -p "${ARTIFACT_DIR}"

could_not() {
  echo "Could not $1, so the upgrade was not started." >&2
  exit 11
}

# A worker that joins from the old release's image is what the scenarios after this step are to test.
keep_boot_images() {
  local object=machineconfigurations.operator.openshift.io/cluster
  local skew='{.status.bootImageSkewEnforcementStatus.mode}'
  local selections='{.status.managedBootImagesStatus.machineManagers[*].selection.mode}'
  local crd state skew_mode selection_modes managers

  # A release that has no such CRD, or no such object, leaves boot images alone.
  crd="$(oc get crd "${object%/*}" --ignore-not-found -o name)" || could_not "look for the MachineConfiguration CRD"
  [[ -n "${crd}" ]] || return 0
  state="$(oc get "${object}" --ignore-not-found -o "jsonpath=${skew},${selections}")" || could_not "read the MachineConfiguration"
  [[ -n "${state}" ]] || return 0
  IFS=, read -r skew_mode selection_modes <<<"${state}"

  # From 4.22 the API admits no selection but All while skew enforcement is Automatic. Its rule reads the status, so one patch will not do.
  if [[ "${skew_mode}" == Automatic ]]; then
    oc patch "${object}" --type=merge --patch='{"spec": {"bootImageSkewEnforcement": {"mode": "None"}}}' ||
      could_not "turn boot-image skew enforcement off"
    oc wait "${object}" --for="jsonpath=${skew}=None" --timeout=5m ||
      could_not "see the machine-config operator turn boot-image skew enforcement off"
  fi

  # The mode None came with that status, in 4.19. Before it an empty list opts out, which matters: 4.19 opts in any cluster that has not.
  managers='[]'
  if [[ -n "${selection_modes}" ]]; then
    managers='[{"resource": "machinesets", "apiGroup": "machine.openshift.io", "selection": {"mode": "None"}}]'
  fi
  oc patch "${object}" --type=merge --patch="{\"spec\": {\"managedBootImages\": {\"machineManagers\": ${managers}}}}" ||
    could_not "turn boot-image management off"
}
keep_boot_images

log="${ARTIFACT_DIR}/watch.log"
: >"${log}"
nodelife watch --until upgraded > >(tee "${log}") 2>&1 &
pid=$!
# A background job starts deaf to SIGINT. SIGTERM ends the watch with its verdict.
stop() { kill -TERM "${pid}" 2>/dev/null || true; }
trap stop INT TERM

running() { kill -0 "${pid}" 2>/dev/null; }
while running && [[ "$(<"${log}")" != *"has read the cluster"* ]]; do
  sleep 1
done
started=true
# CI's payloads are neither signed nor in the update graph.
if running && ! oc adm upgrade --to-image="${OPENSHIFT_UPGRADE_RELEASE_IMAGE_OVERRIDE}" --allow-explicit-upgrade --force; then
  started=false
  stop
fi

# A signal ends a wait early, so wait until the process is gone and then ask for its status.
while running; do
  wait "${pid}" || true
done
status=0
wait "${pid}" || status=$?
if ! "${started}"; then
  echo "The upgrade could not be started." >&2
  exit 11
fi
exit "${status}"
