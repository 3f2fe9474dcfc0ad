apiVersion: v1
kind: ServiceAccount
metadata: {namespace: openshift-dns, name: dns}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: openshift-dns}
rules:
- {apiGroups: [""], resources: [endpoints, services, pods, namespaces], verbs: [list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
# The real pods are restricted; these need a host path for their program.
- {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [privileged], verbs: [use]}
---
{{ binding "openshift-dns" "openshift-dns" "User" "system:serviceaccount:openshift-dns:dns" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: openshift-dns, name: dns-default}
data:
  # There is no name server to forward to, so any other name fails at once.
  Corefile: |
    .:5353 {
        bufsize 1232
        errors
        ready
        kubernetes cluster.local in-addr.arpa ip6.arpa {
            pods insecure
        }
        cache 900 {
            denial 9984 30
        }
    }
---
apiVersion: v1
kind: Service
metadata: {namespace: openshift-dns, name: dns-default}
spec:
  clusterIP: "{{ .DNSAddress }}"
  # OpenShift's network plugins treat this one Service so, whatever its spec says.
  trafficDistribution: PreferSameNode
  selector: {dns.operator.openshift.io/daemonset-dns: default}
  ports:
  - {name: dns, protocol: UDP, port: 53, targetPort: dns}
  - {name: dns-tcp, protocol: TCP, port: 53, targetPort: dns-tcp}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-dns, name: dns-default}
spec:
  selector:
    matchLabels: {dns.operator.openshift.io/daemonset-dns: default}
  template:
    metadata:
      labels: {dns.operator.openshift.io/daemonset-dns: default}
    spec:
      serviceAccountName: dns
      priorityClassName: system-node-critical
      dnsPolicy: Default
      nodeSelector: {kubernetes.io/os: linux}
      # As on OpenShift, a worker with a taint of its own has no DNS pod.
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      containers:
      - name: dns
        image: {{ .Image }}
        command: [coredns, -conf, /etc/coredns/Corefile]
        ports:
        - {name: dns, protocol: UDP, containerPort: 5353}
        - {name: dns-tcp, protocol: TCP, containerPort: 5353}
        readinessProbe: {httpGet: {path: /ready, port: 8181}, periodSeconds: 3, timeoutSeconds: 3}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {name: config-volume, mountPath: /etc/coredns, readOnly: true}
        - {name: program, mountPath: /usr/bin/coredns, readOnly: true}
      volumes:
      - {name: config-volume, configMap: {name: dns-default}}
      - {name: program, hostPath: {path: /usr/libexec/runtime/coredns, type: File}}
