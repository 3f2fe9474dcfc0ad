# Enough of metal3's BareMetalHost to list, create and watch hosts. It validates nothing.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: baremetalhosts.metal3.io
spec:
  group: metal3.io
  scope: Namespaced
  names:
    kind: BareMetalHost
    plural: baremetalhosts
    shortNames: [bmh, bmhost]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
    additionalPrinterColumns:
    - {name: State, type: string, jsonPath: .status.provisioning.state}
    - {name: Consumer, type: string, jsonPath: .spec.consumerRef.name}
    - {name: Online, type: string, jsonPath: .spec.online}
    - {name: Error, type: string, jsonPath: .status.errorType}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
