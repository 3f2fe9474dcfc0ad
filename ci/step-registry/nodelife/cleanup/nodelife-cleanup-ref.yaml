ref:
  as: nodelife-cleanup
  from: nodelife
  commands: nodelife-cleanup-commands.sh
  timeout: 25m0s
  grace_period: 1m0s
  resources:
    requests:
      cpu: 100m
      memory: 300Mi
  env:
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
    Undoes whatever nodelife-run left, including VMs and hosts that deprovisioning
    does not know. It fails if anything remains.
