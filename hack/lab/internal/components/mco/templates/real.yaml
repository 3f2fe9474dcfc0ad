# The daemon lists all Nodes with its kubelet's identity, which Kubernetes allowed until 1.32.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ .ListNodes }}}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
---
{{ binding .ListNodes .ListNodes "Group" "system:nodes" }}
