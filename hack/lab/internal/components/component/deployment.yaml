# The pod only idles. The lab runs the program beside its API server, for as long as the pod lasts.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: {{ .Namespace }}, name: {{ .Name }}}
---
{{ binding (print .Name "-pod") "system:openshift:scc:privileged" "User" (printf "system:serviceaccount:%s:%s" .Namespace .Name) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: {{ .Namespace }}, name: {{ .Name }}}
spec:
  selector:
    matchLabels: &labels { {{- range $key, $value := .Labels }}{{ $key }}: {{ $value }}, {{ end -}} }
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: {{ .Name }}
      priorityClassName: system-cluster-critical
      hostNetwork: true
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations: [{operator: Exists}]
      containers:
      {{- range .Containers }}
      - name: {{ . }}
        image: {{ $.Image }}
        command: [bash, -c, "trap exit TERM; sleep infinity & wait"]
      {{- end }}
