workflow:
  as: nodelife-metal-ipi
  steps:
    allow_best_effort_post_steps: true
    observers:
      enable:
      - observers-resource-watch
    env:
      NODELIFE_LIFECYCLE: informing
      NODELIFE_REQUIRE: host-network-api,node-reregister,baremetal-worker
      NODELIFE_SCENARIOS: host-network-api,cluster-audit,service-network-matrix,baremetal-worker,node-reregister
      DEVSCRIPTS_CONFIG: |
        IP_STACK=v4
        NUM_EXTRA_WORKERS=1
    pre:
    - chain: baremetalds-ofcir-pre
    test:
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: baremetalds-ofcir-post
  documentation: |-
    Installs a bare-metal IPI cluster with dev-scripts and one spare host, and runs the nodelife scenarios on it.
