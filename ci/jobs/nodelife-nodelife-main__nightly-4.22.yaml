# An example ci-operator configuration: nightly periodics for each platform. See docs/ci.md.
base_images:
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
tests:
- as: node-lifecycle-aws-ovn-1of4
  cron: 10 1 * * *
  steps:
    cluster_profile: openshift-org-aws
    env:
      NODELIFE_SHARD: 1/4
    workflow: nodelife-aws
  timeout: 6h0m0s
- as: node-lifecycle-aws-ovn-2of4
  cron: 10 1 * * *
  steps:
    cluster_profile: openshift-org-aws
    env:
      NODELIFE_SHARD: 2/4
    workflow: nodelife-aws
  timeout: 6h0m0s
- as: node-lifecycle-aws-ovn-3of4
  cron: 10 1 * * *
  steps:
    cluster_profile: openshift-org-aws
    env:
      NODELIFE_SHARD: 3/4
    workflow: nodelife-aws
  timeout: 6h0m0s
- as: node-lifecycle-aws-ovn-4of4
  cron: 10 1 * * *
  steps:
    cluster_profile: openshift-org-aws
    env:
      NODELIFE_SHARD: 4/4
    workflow: nodelife-aws
  timeout: 6h0m0s
- as: node-lifecycle-azure-ovn-1of4
  cron: 20 1 * * *
  steps:
    cluster_profile: azure4
    env:
      NODELIFE_SHARD: 1/4
    workflow: nodelife-azure
  timeout: 6h0m0s
- as: node-lifecycle-azure-ovn-2of4
  cron: 20 1 * * *
  steps:
    cluster_profile: azure4
    env:
      NODELIFE_SHARD: 2/4
    workflow: nodelife-azure
  timeout: 6h0m0s
- as: node-lifecycle-azure-ovn-3of4
  cron: 20 1 * * *
  steps:
    cluster_profile: azure4
    env:
      NODELIFE_SHARD: 3/4
    workflow: nodelife-azure
  timeout: 6h0m0s
- as: node-lifecycle-azure-ovn-4of4
  cron: 20 1 * * *
  steps:
    cluster_profile: azure4
    env:
      NODELIFE_SHARD: 4/4
    workflow: nodelife-azure
  timeout: 6h0m0s
- as: node-lifecycle-vsphere-ovn-1of4
  cron: 30 2 * * *
  steps:
    cluster_profile: vsphere-elastic
    env:
      NODELIFE_SHARD: 1/4
    workflow: nodelife-vsphere-ipi
  timeout: 6h0m0s
- as: node-lifecycle-vsphere-ovn-2of4
  cron: 30 2 * * *
  steps:
    cluster_profile: vsphere-elastic
    env:
      NODELIFE_SHARD: 2/4
    workflow: nodelife-vsphere-ipi
  timeout: 6h0m0s
- as: node-lifecycle-vsphere-ovn-3of4
  cron: 30 2 * * *
  steps:
    cluster_profile: vsphere-elastic
    env:
      NODELIFE_SHARD: 3/4
    workflow: nodelife-vsphere-ipi
  timeout: 6h0m0s
- as: node-lifecycle-vsphere-ovn-4of4
  cron: 30 2 * * *
  steps:
    cluster_profile: vsphere-elastic
    env:
      NODELIFE_SHARD: 4/4
    workflow: nodelife-vsphere-ipi
  timeout: 6h0m0s
- as: node-lifecycle-vsphere-upi-ovn
  cron: 30 3 * * *
  steps:
    cluster_profile: vsphere-elastic
    workflow: nodelife-vsphere-upi
  timeout: 6h0m0s
- as: node-lifecycle-metal-ipi-ovn
  capabilities:
  - intranet
  cron: 40 2 * * *
  steps:
    cluster_profile: equinix-ocp-metal
    workflow: nodelife-metal-ipi
  timeout: 6h0m0s
# This one also needs AUX_HOST and a way to boot the spare, which only the lab's owners can give.
- as: node-lifecycle-metal-upi-ovn
  capabilities:
  - intranet
  cron: 40 3 * * *
  steps:
    cluster_profile: equinix-ocp-metal-qe
    workflow: nodelife-metal-upi
  timeout: 6h0m0s
zz_generated_metadata:
  branch: main
  org: nodelife
  repo: nodelife
  variant: nightly-4.22
