# An example ci-operator configuration: a nightly upgrade. See docs/ci.md.
# It has a file of its own because Sippy takes it for a minor upgrade only if the job's name has both versions.
base_images:
  base:
    name: "4.22"
    namespace: ocp
    tag: base-rhel9
  builder:
    name: builder
    namespace: ocp
    tag: rhel-9-golang-1.26-openshift-4.22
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
  initial:
    candidate:
      product: ocp
      stream: nightly
      version: "4.21"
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
- as: node-lifecycle-upgrade-aws-ovn
  cron: 15 1 * * *
  steps:
    cluster_profile: openshift-org-aws
    env:
      RESOURCE_MONITOR_ENABLED: "true"
      RESOURCE_WATCH_ENABLED: "true"
    workflow: nodelife-upgrade-aws
  timeout: 8h0m0s
zz_generated_metadata:
  branch: main
  org: nodelife
  repo: nodelife
  variant: nightly-4.22-upgrade-from-nightly-4.21
