workflow:
  as: nodelife-aws
  steps:
    env:
      NODELIFE_REQUIRE: host-network-api,node-reregister,machineset-public-ip,machineset-scale
    pre:
    - chain: ipi-aws-pre
    test:
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: ipi-aws-post
  documentation: |-
    Installs a cluster on AWS, and runs the nodelife scenarios on it.
