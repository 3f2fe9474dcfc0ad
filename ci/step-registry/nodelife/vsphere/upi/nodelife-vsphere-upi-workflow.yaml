workflow:
  as: nodelife-vsphere-upi
  steps:
    env:
      NODELIFE_REQUIRE: host-network-api,node-reregister,vsphere-upi-worker
      NODELIFE_SCENARIOS: host-network-api,cluster-audit,service-network-matrix,vsphere-upi-worker,upi-same-name-replacement,kubelet-restart,node-reboot,node-reregister
      # The default lease of 24 cores and 96 GB, and one more worker.
      OPENSHIFT_REQUIRED_CORES: "28"
      OPENSHIFT_REQUIRED_MEMORY: "112"
    pre:
    - chain: upi-vsphere-pre
    test:
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: upi-vsphere-post
  documentation: |-
    Installs a UPI cluster on vSphere, and runs the nodelife scenarios on it.
