apiVersion: v1
kind: ServiceAccount
metadata: {namespace: openshift-cluster-machine-approver, name: machine-approver-sa}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:openshift:controller:machine-approver"}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [csr-controller-ca], verbs: [get]}
- {apiGroups: [machine.openshift.io, cluster.x-k8s.io], resources: [machines], verbs: [get, list, watch]}
- {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [get, list, watch]}
- {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests/approval], verbs: [update]}
- apiGroups: [certificates.k8s.io]
  resources: [signers]
  resourceNames: [kubernetes.io/kube-apiserver-client-kubelet, kubernetes.io/kubelet-serving]
  verbs: [approve]
- {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [privileged], verbs: [use]}
---
{{ binding "system:openshift:controller:machine-approver" "system:openshift:controller:machine-approver" "User" "system:serviceaccount:openshift-cluster-machine-approver:machine-approver-sa" }}
{{- range $name := .Approvers }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: openshift-cluster-machine-approver
  name: {{ $name }}
  labels: {app: {{ $name }}}
spec:
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {app: {{ $name }}}
    spec:
      serviceAccountName: machine-approver-sa
      priorityClassName: system-cluster-critical
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations: [{operator: Exists}]
      containers:
      # Idle. It comes first, as on OpenShift, so logs without a container's name are the wrong ones.
      - name: kube-rbac-proxy
        image: {{ $.Image }}
        command: [bash, -c, "trap exit TERM; sleep infinity & wait"]
      - name: machine-approver-controller
        image: {{ $.Image }}
        command: [{{ $.ShareDir }}/nodelife-lab, internal, {{ $name }}]
        env:
        - {name: KUBERNETES_SERVICE_HOST, value: "{{ $.APIHost }}"}
        - {name: KUBERNETES_SERVICE_PORT, value: "{{ $.APIPort }}"}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts: [{name: lab, mountPath: {{ $.ShareDir }}, readOnly: true}]
      volumes: [{name: lab, hostPath: {path: {{ $.ShareDir }}}}]
{{- end }}
