workflow:
  as: nodelife-vsphere-ipi
  steps:
    env:
      NODELIFE_REQUIRE: host-network-api,node-reregister,machineset-scale
      # The default lease of 24 cores and 96 GB, and three more workers.
      OPENSHIFT_REQUIRED_CORES: "36"
      OPENSHIFT_REQUIRED_MEMORY: "144"
    pre:
    - chain: ipi-vsphere-pre
    test:
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: ipi-vsphere-post
  documentation: |-
    Installs an IPI cluster on vSphere, and runs the nodelife scenarios on it.
