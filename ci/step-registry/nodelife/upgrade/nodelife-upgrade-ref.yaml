ref:
  as: nodelife-upgrade
  from: nodelife
  cli: latest
  commands: nodelife-upgrade-commands.sh
  timeout: 3h0m0s
  grace_period: 2m0s
  resources:
    requests:
      cpu: 100m
      memory: 300Mi
  dependencies:
  - name: release:latest
    env: OPENSHIFT_UPGRADE_RELEASE_IMAGE_OVERRIDE
  env:
  - name: NODELIFE_FOR
    default: 2h50m
    documentation: How long the upgrade may take. Keep it under the step's timeout.
  - name: NODELIFE_TIMEOUT
    default: ""
    documentation: Budgets for stages, as STAGE=DURATION separated by commas.
  - name: NODELIFE_LIFECYCLE
    default: ""
    documentation: informing or blocking, for Component Readiness. Empty means blocking.
  - name: NODELIFE_JUNIT_SUITE
    default: ""
    documentation: The JUnit suite's name. Sippy imports only the names on its list.
  documentation: |-
    Upgrades the cluster, and has nodelife watch every node through its drain, reboot and return.
    It keeps the MachineSets on the boot image of the old release, for which it turns off boot-image management and skew enforcement.
