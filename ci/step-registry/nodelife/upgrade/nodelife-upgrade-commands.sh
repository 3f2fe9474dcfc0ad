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

# A worker that joins from the old release's image is what the scenarios after this step are to test.
if [[ -n "$(oc get crd machineconfigurations.operator.openshift.io --ignore-not-found -o name)" ]]; then
  oc patch machineconfiguration cluster --type=merge --patch='{"spec": {"managedBootImages": {"machineManagers":
    [{"resource": "machinesets", "apiGroup": "machine.openshift.io", "selection": {"mode": "None"}}]}}}'
fi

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
