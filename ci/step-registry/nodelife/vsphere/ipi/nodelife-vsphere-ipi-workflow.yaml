workflow:
  as: nodelife-vsphere-ipi
  steps:
    allow_best_effort_post_steps: true
    observers:
      enable:
      - observers-resource-watch
    env:
      NODELIFE_LIFECYCLE: informing
      NODELIFE_REQUIRE: host-network-api,node-reregister,machineset-scale
      # Seven VMs of 4 cores and 16 GB for the install, its bootstrap node among them, and three more workers.
      OPENSHIFT_REQUIRED_CORES: "40"
      OPENSHIFT_REQUIRED_MEMORY: "160"
    pre:
    - chain: ipi-vsphere-pre
    test:
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: ipi-vsphere-post
  documentation: |-
    Installs an IPI cluster on vSphere, and runs the nodelife scenarios on it.
