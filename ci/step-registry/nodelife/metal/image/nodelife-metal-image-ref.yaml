ref:
  as: nodelife-metal-image
  from_image:
    namespace: ci
    name: baremetal-qe-base
    tag: latest
  cli: latest
  commands: nodelife-metal-image-commands.sh
  timeout: 40m0s
  grace_period: 1m0s
  resources:
    requests:
      cpu: 100m
      memory: 300Mi
  env:
  - name: AUX_HOST
    default: ""
    documentation: The lab's auxiliary host, whose web server the BMCs can reach.
  documentation: |-
    Makes an ISO that installs the first day-2 host of hosts.yaml as a worker of this cluster, and puts it on the lab's web server.
    It tells the later nodelife steps of both. It needs OpenShift 4.17 or later.
