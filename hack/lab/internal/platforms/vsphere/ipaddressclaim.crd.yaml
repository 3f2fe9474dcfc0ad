# The actuator lists these whenever it deletes a Machine. Nothing in the lab fills a claim.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ipaddressclaims.ipam.cluster.x-k8s.io
spec:
  group: ipam.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: IPAddressClaim
    plural: ipaddressclaims
  versions:
  - name: v1beta1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
