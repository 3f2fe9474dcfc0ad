workflow:
  as: nodelife-gcp
  steps:
    allow_best_effort_post_steps: true
    observers:
      enable:
      - observers-resource-watch
    env:
      NODELIFE_LIFECYCLE: informing
      NODELIFE_REQUIRE: host-network-api,node-reregister,machineset-scale
      NODELIFE_PARALLEL: "8"
      NODELIFE_MAX_EXTRA_WORKERS: "10"
    pre:
    - chain: ipi-gcp-pre
    test:
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: ipi-gcp-post
  documentation: |-
    Installs a cluster on Google Cloud, and runs the nodelife scenarios that need no adapter for it.
