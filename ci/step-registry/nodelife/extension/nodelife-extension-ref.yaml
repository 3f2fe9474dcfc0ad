ref:
  as: nodelife-extension
  from: tests
  cli: latest
  commands: nodelife-extension-commands.sh
  timeout: 4h0m0s
  grace_period: 10m0s
  resources:
    requests:
      cpu: "1"
      memory: 2Gi
  dependencies:
  - name: nodelife
    env: EXTENSION_IMAGE
  env:
  - name: NODELIFE_SUITE
    default: ""
    documentation: The suite that openshift-tests runs. Empty means nodelife/harmless; nodelife/all adds and disturbs workers, and takes many hours.
  - name: NODELIFE_LIFECYCLE
    default: ""
    documentation: informing or blocking, for Component Readiness. Empty means blocking.
  - name: NODELIFE_TIMEOUT
    default: ""
    documentation: Budgets for stages, as STAGE=DURATION separated by commas.
  - name: NODELIFE_VSPHERE_TEMPLATE
    default: ""
    documentation: The RHCOS template to clone. Empty means the one that the install imported.
  - name: NODELIFE_BAREMETAL_ISO
    default: ""
    documentation: The URL of an RHCOS ISO that embeds this cluster's worker Ignition stub.
  - name: NODELIFE_BAREMETAL_SPARES
    default: ""
    documentation: Hosts of hosts.yaml that may be wiped and booted, separated by commas.
  - name: NODELIFE_BAREMETAL_DOMAIN
    default: ""
    documentation: The domain that follows a host's name in its Node's name.
  - name: NODELIFE_BAREMETAL_INSECURE
    default: ""
    documentation: Set to true to accept any certificate from a BMC.
  - name: NODELIFE_AWS_CONFIG
    default: ""
    documentation: The AWS config file with the role chain to use where the cluster profile has no .awscred. Empty means the one that ci-operator mounts.
  - name: ADDITIONAL_WORKERS_DAY2
    default: ""
    documentation: When true, the day-2 hosts of hosts.yaml are the spares unless others are named.
  documentation: |-
    Has the cluster under test admit the nodelife image as a test extension, and runs one of its suites under openshift-tests.
    Put nodelife-cleanup first among the post steps.
