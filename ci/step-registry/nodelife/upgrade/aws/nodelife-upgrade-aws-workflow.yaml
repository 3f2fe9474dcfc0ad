workflow:
  as: nodelife-upgrade-aws
  steps:
    allow_best_effort_post_steps: true
    observers:
      enable:
      - observers-resource-watch
    dependencies:
      OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE: release:initial
    env:
      NODELIFE_LIFECYCLE: informing
      NODELIFE_REQUIRE: host-network-api,node-reregister,machineset-public-ip,machineset-scale
      NODELIFE_LABEL_FILTER: core
    pre:
    - chain: ipi-aws-pre-stableinitial
    test:
    - ref: nodelife-upgrade
    - ref: nodelife-run
    post:
    - ref: nodelife-cleanup
    - chain: ipi-aws-post
  documentation: |-
    Installs the initial release on AWS, and has nodelife watch its upgrade to the latest.
    The core scenarios then add workers that boot from the initial release's image.
