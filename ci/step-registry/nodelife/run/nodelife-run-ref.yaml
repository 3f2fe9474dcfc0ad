ref:
  as: nodelife-run
  from: nodelife
  commands: nodelife-run-commands.sh
  timeout: 2h30m0s
  grace_period: 10m0s
  resources:
    requests:
      cpu: 100m
      memory: 300Mi
  env:
  - name: NODELIFE_SCENARIOS
    default: ""
    documentation: Scenarios to run, in that order, separated by commas or spaces. A skip of any fails the step. Empty means all that apply.
  - name: NODELIFE_REQUIRE
    default: ""
    documentation: Scenarios, separated by commas, that fail the step if they are skipped.
  - name: NODELIFE_BUG
    default: ""
    documentation: Run the scenarios that guard this bug.
  - name: NODELIFE_LABEL_FILTER
    default: ""
    documentation: A Ginkgo label expression that selects scenarios.
  - name: NODELIFE_REPEAT
    default: ""
    documentation: How many times to run each scenario.
  - name: NODELIFE_INTERRUPT
    default: ""
    documentation: Programs to restart while a scenario runs, as sweep, random or PROGRAM@POINT separated by commas. It needs NODELIFE_PARALLEL to be 1.
  - name: NODELIFE_SEED
    default: ""
    documentation: The number from which random interruptions are drawn. Empty means 1.
  - name: NODELIFE_SHARD
    default: ""
    documentation: This job's share of the scenarios, as I/N.
  - name: SHARD_ARGS
    default: ""
    documentation: Set by Prowgen for a test with shard_count. It replaces NODELIFE_SHARD.
  - name: NODELIFE_LIFECYCLE
    default: ""
    documentation: informing or blocking, for Component Readiness. Empty means blocking.
  - name: NODELIFE_TIMEOUT
    default: ""
    documentation: Budgets for stages, as STAGE=DURATION separated by commas.
  - name: NODELIFE_MAX_EXTRA_WORKERS
    default: ""
    documentation: How many workers the run may add at a time. Empty means 2.
  - name: NODELIFE_PARALLEL
    default: ""
    documentation: How many scenarios may run at once. They share NODELIFE_MAX_EXTRA_WORKERS. Empty means 1.
  - name: NODELIFE_FRESH_WORKERS
    default: ""
    documentation: Set to true to give every scenario workers of its own.
  - name: NODELIFE_MACHINESET
    default: ""
    documentation: The MachineSet that disposable workers are cloned from. Empty means the first with a ready plain worker.
  - name: NODELIFE_PROVIDER_SPEC_PATCH
    default: ""
    documentation: The path of a merge patch for the provider spec of those workers.
  - name: NODELIFE_BOOT_IMAGE
    default: ""
    documentation: The AMI, Azure image or vSphere template that the worker of old-boot-image boots from. Empty leaves that claim unchecked.
  - name: NODELIFE_JUNIT_SUITE
    default: ""
    documentation: The JUnit suite's name. Sippy imports only the names on its list.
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
    Runs the nodelife node lifecycle scenarios, which add, disturb and remove workers.
    Put nodelife-cleanup first among the post steps, in case this step is killed.
