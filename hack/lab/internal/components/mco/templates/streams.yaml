# The lab's version of openshift/api is older than this kind's v1, so the CRD is its own, and has no schema.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: osimagestreams.machineconfiguration.openshift.io}
spec:
  group: machineconfiguration.openshift.io
  names: {kind: OSImageStream, plural: osimagestreams}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: OSImageStream
metadata: {name: cluster}
spec: {defaultStream: {{ .Default }}}
status:
  defaultStream: {{ .Default }}
  availableStreams:
  {{- range $name, $image := .Streams }}
  - {name: {{ $name }}, osImage: "{{ $image }}"}
  {{- end }}
