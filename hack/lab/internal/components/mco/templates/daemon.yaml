# Build names the real daemon's build, and is empty for the stand-in.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: openshift-machine-config-operator, name: machine-config-daemon}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: machine-config-daemon}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
- {apiGroups: [machineconfiguration.openshift.io], resources: [machineconfigs, controllerconfigs], verbs: [get, list, watch]}
- {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [privileged], verbs: [use]}
---
{{ binding "machine-config-daemon" "machine-config-daemon" "User" "system:serviceaccount:openshift-machine-config-operator:machine-config-daemon" }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-machine-config-operator, name: machine-config-daemon}
spec:
  selector:
    matchLabels: {k8s-app: machine-config-daemon}
  updateStrategy: {rollingUpdate: {maxUnavailable: 100%}}
  template:
    metadata:
      labels: {k8s-app: machine-config-daemon}
      annotations: {lab.invalid/build: "{{ .Build }}"}
    spec:
      serviceAccountName: machine-config-daemon
      priorityClassName: system-node-critical
      hostNetwork: true
      hostPID: true
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      terminationGracePeriodSeconds: 600
      containers:
      - name: machine-config-daemon
        image: {{ .Image }}
        {{- if .Build }}
        command: [/usr/bin/machine-config-daemon, start]
        {{- else }}
        command: [/rootfs{{ .ShareDir }}/nodelife-lab, internal, machine-config-daemon]
        {{- end }}
        env:
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        - {name: KUBERNETES_SERVICE_HOST, value: "{{ .APIHost }}"}
        - {name: KUBERNETES_SERVICE_PORT, value: "{{ .APIPort }}"}
        securityContext: {privileged: true}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {name: rootfs, mountPath: /rootfs, mountPropagation: HostToContainer}
        {{- if .Build }}
        - {name: program, mountPath: /usr/bin/machine-config-daemon, readOnly: true}
        {{- end }}
      # Idle. It is here because a second container changes how logs and exec are addressed.
      - name: kube-rbac-proxy
        image: {{ .Image }}
        command: [sleep, infinity]
      volumes:
      - {name: rootfs, hostPath: {path: /}}
      {{- if .Build }}
      - {name: program, hostPath: {path: {{ .ShareDir }}/mco/machine-config-daemon, type: File}}
      {{- end }}
