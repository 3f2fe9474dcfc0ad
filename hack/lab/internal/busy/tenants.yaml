{{- define "sleeper" }}
      automountServiceAccountToken: false
      containers:
      - name: main
        image: {{ .Image }}
        command: [bash, -c, "trap exit TERM; sleep infinity & wait"]
{{- end -}}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Namespace }}
  annotations: {openshift.io/node-selector: ""}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: tenants-witness}
webhooks:
- name: witness.lab.invalid
  clientConfig: {url: "https://{{ .WitnessEndpoint }}", caBundle: {{ .CA }}}
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: {{ .Namespace }}}
  rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods, persistentvolumeclaims, persistentvolumes], operations: [DELETE]}
  - {apiGroups: [policy], apiVersions: [v1], resources: [poddisruptionbudgets], operations: [DELETE]}
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  timeoutSeconds: 30
---
# Each rollout of web would rather have a new worker, by more than a PreferNoSchedule taint outweighs.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: {{ .Namespace }}, name: web}
spec:
  replicas: 2
  revisionHistoryLimit: 1
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      nodeSelector: {node-role.kubernetes.io/worker: ""}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: {{ .Workers }}}]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
      {{- template "sleeper" . }}
---
# One replica of queue is Pending until a worker is added, and its budget would never let it leave again.
# The other is on the control-plane node, so that the budget keeps none of the lab's workers from being drained.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: {{ .Namespace }}, name: queue}
spec:
  replicas: 2
  selector:
    matchLabels: {app: queue}
  template:
    metadata:
      labels: {app: queue}
    spec:
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: kubernetes.io/hostname, operator: NotIn, values: {{ .Workers }}}
              - {key: {{ .NeighbourLabel }}, operator: DoesNotExist}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: queue}}}
      {{- template "sleeper" . }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: {{ .StorageClass }}}
provisioner: topolvm.io
volumeBindingMode: WaitForFirstConsumer
allowedTopologies:
- matchLabelExpressions: [{key: {{ .TopologyLabel }}, values: ["{{ .VolumeNode }}"]}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: {{ .Namespace }}, name: database}
spec:
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
    spec:
      automountServiceAccountToken: false
      containers:
      - name: main
        image: {{ .Image }}
        command:
        - bash
        - -c
        - "[[ -s /data/rows ]] || echo $SRANDOM$SRANDOM >/data/rows; trap exit TERM; sleep infinity & wait"
        volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      storageClassName: {{ .StorageClass }}
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}
{{- range $app, $unavailable := .Budgets }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {namespace: {{ $.Namespace }}, name: {{ $app }}}
spec:
  maxUnavailable: {{ $unavailable }}
  selector:
    matchLabels: {app: {{ $app }}}
{{- end }}
