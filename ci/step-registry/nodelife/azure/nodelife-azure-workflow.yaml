workflow:
  as: nodelife-azure
  steps:
    allow_best_effort_post_steps: true
    observers:
      enable:
      - observers-resource-watch
    env:
      NODELIFE_LIFECYCLE: informing
      NODELIFE_REQUIRE: host-network-api,node-reregister,machineset-public-ip,machineset-scale,instance-terminated,node-power-cycle
      NODELIFE_PARALLEL: "8"
      NODELIFE_MAX_EXTRA_WORKERS: "10"
    pre:
    - chain: ipi-azure-pre
    test:
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: ipi-azure-post
  documentation: |-
    Installs a cluster on Azure, and runs the nodelife scenarios on it.
