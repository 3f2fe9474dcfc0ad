# The real pods are restricted; these need a host path for the lab's own program.
{{ binding "network-check-target" "system:openshift:scc:privileged" "User" "system:serviceaccount:openshift-network-diagnostics:default" }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-network-diagnostics, name: network-check-target}
spec:
  selector:
    matchLabels: {app: network-check-target}
  template:
    metadata:
      labels: {app: network-check-target}
    spec:
      priorityClassName: openshift-user-critical
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      terminationGracePeriodSeconds: 10
      containers:
      - name: network-check-target-container
        image: {{ .Image }}
        command: [{{ .ShareDir }}/nodelife-lab, internal, network-check-target]
        ports: [{containerPort: 8080}]
        volumeMounts: [{name: lab, mountPath: {{ .ShareDir }}, readOnly: true}]
      volumes: [{name: lab, hostPath: {path: {{ .ShareDir }}}}]
