workflow:
  as: nodelife-metal-upi
  steps:
    allow_best_effort_post_steps: true
    observers:
      enable:
      - observers-resource-watch
    env:
      NODELIFE_LIFECYCLE: informing
      NODELIFE_REQUIRE: host-network-api,node-reregister,baremetal-worker
      NODELIFE_SCENARIOS: host-network-api,cluster-audit,service-network-matrix,baremetal-worker,kubelet-restart,node-reboot,node-reregister
      # The lab's BMCs have certificates of their own making.
      NODELIFE_BAREMETAL_INSECURE: "true"
      ADDITIONAL_WORKERS: "1"
      ADDITIONAL_WORKERS_DAY2: "true"
      ADDITIONAL_WORKER_ARCHITECTURE: x86_64
      architecture: amd64
    pre:
    - chain: baremetal-lab-upi-conf
    - chain: baremetal-lab-upi-install
    test:
    - ref: nodelife-metal-image
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: baremetal-lab-post
  documentation: |-
    Installs a bare-metal UPI cluster with one host kept back, and runs the nodelife scenarios on it.
    The job must set AUX_HOST.
