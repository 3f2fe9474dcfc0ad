# The lab offers this file as NODELIFE_CONFIG, for config-from-file. It is written for the masters, and must reach none of them.
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 99-master-sample
  labels:
    machineconfiguration.openshift.io/role: master
spec:
  config:
    ignition:
      version: 3.2.0
    storage:
      files:
      - path: /etc/sample.conf
        mode: 0600
        contents:
          source: data:,sample-secret-4711%0A
    systemd:
      units:
      - name: sample.service
        enabled: true
        contents: |
          [Service]
          Type=oneshot
          ExecStart=/usr/bin/test -s /etc/sample.conf
          [Install]
          WantedBy=multi-user.target
---
apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  name: sample
spec:
  machineConfigPoolSelector:
    matchLabels:
      pools.operator.machineconfiguration.openshift.io/master: ""
  kubeletConfig:
    maxPods: 200
