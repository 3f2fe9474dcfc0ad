# These have the names of the real ones, and no schemas.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterautoscalers.autoscaling.openshift.io}
spec:
  group: autoscaling.openshift.io
  scope: Cluster
  names: {kind: ClusterAutoscaler, plural: clusterautoscalers}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: machineautoscalers.autoscaling.openshift.io}
spec:
  group: autoscaling.openshift.io
  scope: Namespaced
  names: {kind: MachineAutoscaler, plural: machineautoscalers}
  versions:
  - name: v1beta1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
