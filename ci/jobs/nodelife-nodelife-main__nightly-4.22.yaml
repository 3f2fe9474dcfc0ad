# An example ci-operator configuration: nightly periodics for each platform, and a weekly one with restarts. See docs/ci.md.
base_images:
  base:
    name: "4.22"
    namespace: ocp
    tag: base-rhel9
  builder:
    name: builder
    namespace: ocp
    tag: rhel-9-golang-1.26-openshift-4.22
  dev-scripts:
    name: test
    namespace: ocp-kni
    tag: dev-scripts
  upi-installer:
    name: "4.22"
    namespace: ocp
    tag: upi-installer
build_root:
  image_stream_tag:
    name: release
    namespace: openshift
    tag: rhel-9-release-golang-1.26-openshift-4.22
images:
  items:
  - dockerfile_path: ci/Containerfile
    from: base
    inputs:
      builder:
        as:
        - ${BUILDER_IMAGE}
        - golang:1.26
    to: nodelife
releases:
  latest:
    candidate:
      product: ocp
      stream: nightly
      version: "4.22"
resources:
  '*':
    requests:
      cpu: 100m
      memory: 200Mi
# The variables switch the workflows' observer on. Only a job may set an observer's variables.
tests:
- as: node-lifecycle-aws-ovn
  cron: 10 1 * * *
  steps:
    cluster_profile: openshift-org-aws
    env:
      RESOURCE_MONITOR_ENABLED: "true"
      RESOURCE_WATCH_ENABLED: "true"
    workflow: nodelife-aws
  timeout: 6h0m0s
- as: node-lifecycle-aws-ovn-restarts
  cron: 10 4 * * 6
  steps:
    cluster_profile: openshift-org-aws
    env:
      NODELIFE_INTERRUPT: sweep
      NODELIFE_PARALLEL: "1"
      NODELIFE_REQUIRE: machineset-scale
      NODELIFE_SCENARIOS: machineset-scale
      RESOURCE_MONITOR_ENABLED: "true"
      RESOURCE_WATCH_ENABLED: "true"
    workflow: nodelife-aws
  timeout: 6h0m0s
- as: node-lifecycle-azure-ovn
  cron: 20 1 * * *
  steps:
    cluster_profile: openshift-org-azure
    env:
      RESOURCE_MONITOR_ENABLED: "true"
      RESOURCE_WATCH_ENABLED: "true"
    workflow: nodelife-azure
  timeout: 6h0m0s
- as: node-lifecycle-gcp-ovn
  cron: 25 1 * * *
  steps:
    cluster_profile: openshift-org-gcp
    env:
      RESOURCE_MONITOR_ENABLED: "true"
      RESOURCE_WATCH_ENABLED: "true"
    workflow: nodelife-gcp
  timeout: 6h0m0s
- as: node-lifecycle-vsphere-ovn
  cron: 30 2 * * *
  shard_count: 7
  steps:
    cluster_profile: vsphere-elastic
    env:
      RESOURCE_MONITOR_ENABLED: "true"
      RESOURCE_WATCH_ENABLED: "true"
    workflow: nodelife-vsphere-ipi
  timeout: 6h0m0s
- as: node-lifecycle-vsphere-upi-ovn
  cron: 30 3 * * *
  steps:
    cluster_profile: vsphere-elastic
    env:
      RESOURCE_MONITOR_ENABLED: "true"
      RESOURCE_WATCH_ENABLED: "true"
    workflow: nodelife-vsphere-upi
  timeout: 6h0m0s
- as: node-lifecycle-metal-ipi-ovn
  capabilities:
  - intranet
  cron: 40 2 * * *
  steps:
    cluster_profile: equinix-ocp-metal
    env:
      RESOURCE_MONITOR_ENABLED: "true"
      RESOURCE_WATCH_ENABLED: "true"
    workflow: nodelife-metal-ipi
  timeout: 6h0m0s
# This one also needs AUX_HOST, which only the lab's owners can give.
- as: node-lifecycle-metal-upi-ovn
  capabilities:
  - intranet
  cron: 40 3 * * *
  steps:
    cluster_profile: equinix-ocp-metal-qe
    env:
      RESOURCE_MONITOR_ENABLED: "true"
      RESOURCE_WATCH_ENABLED: "true"
    workflow: nodelife-metal-upi
  timeout: 6h0m0s
zz_generated_metadata:
  branch: main
  org: nodelife
  repo: nodelife
  variant: nightly-4.22
