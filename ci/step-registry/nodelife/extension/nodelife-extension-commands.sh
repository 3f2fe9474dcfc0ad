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

# A vSphere UPI install imports the RHCOS template under the OVA's file name.
if [[ -z "${NODELIFE_VSPHERE_TEMPLATE:-}" && -f "${SHARED_DIR}/ova_url.txt" ]]; then
  ova="$(<"${SHARED_DIR}/ova_url.txt")"
  export NODELIFE_VSPHERE_TEMPLATE="${ova##*/}"
fi

export PATH="/usr/libexec/origin:${PATH}" HOME="${TMPDIR:-/tmp}" NODELIFE_ALLOW_DISRUPTION=true
namespace=test-extension-nodelife

# openshift-tests loads a binary from outside the payload only if the cluster under test admits its image.
if [[ -z "$(oc get crd testextensionadmissions.testextension.redhat.io --ignore-not-found -o name)" ]]; then
  OPENSHIFT_SKIP_EXTERNAL_TESTS=1 openshift-tests extension-admission install-crd
fi
oc wait crd/testextensionadmissions.testextension.redhat.io --for=condition=Established --timeout=2m
oc apply -f - <<MANIFESTS
apiVersion: testextension.redhat.io/v1
kind: TestExtensionAdmission
metadata: {name: nodelife}
spec: {permit: ["${namespace}/nodelife"]}
---
apiVersion: v1
kind: Namespace
metadata: {name: ${namespace}}
---
apiVersion: image.openshift.io/v1
kind: ImageStream
metadata: {namespace: ${namespace}, name: nodelife}
spec:
  tags:
  - name: latest
    from: {kind: DockerImage, name: "${EXTENSION_IMAGE}"}
    annotations:
      testextension.redhat.io/component: nodelife
      testextension.redhat.io/binary: /usr/bin/nodelife
MANIFESTS
if ! oc -n "${namespace}" wait imagestream/nodelife --for='jsonpath={.status.tags[0].items[0].image}' --timeout=5m; then
  echo "The cluster did not import ${EXTENSION_IMAGE}:" >&2
  oc -n "${namespace}" get imagestream/nodelife -o 'jsonpath={.status.tags[*].conditions[*].message}' >&2
  exit 11
fi

suite="${NODELIFE_SUITE:-nodelife/harmless}"
arguments=(--junit-dir "${ARTIFACT_DIR}/junit")
# That monitor fails any node without a Machine that stops being Ready, and the disruptive scenarios power such hosts off on purpose.
[[ "${suite}" == nodelife/harmless ]] || arguments+=(--disable-monitor=node-lifecycle)
exec openshift-tests run "${suite}" "${arguments[@]}"
