workflow:
  as: nodelife-azure
  steps:
    env:
      NODELIFE_REQUIRE: host-network-api,node-reregister,machineset-public-ip,machineset-scale
    pre:
    - chain: ipi-azure-pre
    test:
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: ipi-azure-post
  documentation: |-
    Installs a cluster on Azure, and runs the nodelife scenarios on it.
