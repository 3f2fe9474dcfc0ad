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
  credentials:
  # Holds the vCenter certificate that govc.sh names in GOVC_TLS_CA_CERTS.
  - namespace: test-credentials
    name: vsphere-ibmcloud-ci
    mount_path: /var/run/vault/vsphere-ibmcloud-ci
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
  - name: ADDITIONAL_WORKERS_DAY2
    default: ""
    documentation: When true, the day-2 hosts of hosts.yaml are the spares unless others are named.
  documentation: |-
    Undoes whatever nodelife-run left, including VMs and hosts that deprovisioning
    does not know. It fails if anything remains.
