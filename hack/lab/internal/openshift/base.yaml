{{- range $name := .Namespaces }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $name }}
  annotations: {openshift.io/node-selector: ""}
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
---
{{- end }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: openshift-user-critical}
value: 1000000000
---
{{- range $name := .Constraints }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:openshift:scc:{{ $name }}"}
rules:
- {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [{{ $name }}], verbs: [use]}
---
{{- end }}
{{ binding "system:openshift:scc:restricted-v2" "system:openshift:scc:restricted-v2" "Group" "system:authenticated" }}
---
{{ binding "system-bootstrap-node-renewal" "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient" "Group" "system:nodes" }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: openshift-machine-config-operator, name: node-bootstrapper}
---
{{ binding "system-bootstrap-node-bootstrapper" "system:node-bootstrapper" "User" "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: openshift-config-managed, name: csr-controller-ca}
data: {ca-bundle.crt: {{ printf "%q" .KubeletCA }}}
---
apiVersion: config.openshift.io/v1
kind: DNS
metadata: {name: cluster}
spec: {baseDomain: lab.invalid}
---
apiVersion: config.openshift.io/v1
kind: Proxy
metadata: {name: cluster}
spec: {trustedCA: {name: ""}}
---
apiVersion: config.openshift.io/v1
kind: Scheduler
metadata: {name: cluster}
spec: {defaultNodeSelector: node-role.kubernetes.io/worker=, mastersSchedulable: {{ .MastersSchedulable }} }
---
apiVersion: config.openshift.io/v1
kind: Network
metadata: {name: cluster}
spec: &network
  networkType: Lab
  clusterNetwork: [{{ range .ClusterNetworks }}{cidr: "{{ . }}", hostPrefix: {{ if .Addr.Is4 }}24{{ else }}64{{ end }}},{{ end }}]
  serviceNetwork: [{{ range .ServiceNetworks }}"{{ . }}",{{ end }}]
status: *network
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: openshift-built-in-admission}
webhooks:
- name: pods.admission.lab.invalid
  clientConfig: {url: "https://{{ .AdmissionEndpoint }}", caBundle: {{ base64 .CA }}}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
