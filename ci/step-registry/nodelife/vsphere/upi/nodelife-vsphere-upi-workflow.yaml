workflow:
  as: nodelife-vsphere-upi
  steps:
    allow_best_effort_post_steps: true
    observers:
      enable:
      - observers-resource-watch
    env:
      NODELIFE_LIFECYCLE: informing
      NODELIFE_REQUIRE: host-network-api,node-reregister,vsphere-upi-worker
      NODELIFE_SCENARIOS: host-network-api,cluster-audit,service-network-matrix,vsphere-upi-worker,upi-same-name-replacement,kubelet-restart,node-reboot,node-reregister
      # Seven VMs of 4 cores and 16 GB for the install, its bootstrap node among them, and one more worker.
      OPENSHIFT_REQUIRED_CORES: "32"
      OPENSHIFT_REQUIRED_MEMORY: "128"
    pre:
    - chain: upi-vsphere-pre
    test:
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: upi-vsphere-post
  documentation: |-
    Installs a UPI cluster on vSphere, and runs the nodelife scenarios on it.
