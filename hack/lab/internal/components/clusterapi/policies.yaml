apiVersion: v1
kind: Namespace
metadata: {name: {{ .Namespace }}}
---
# As on OpenShift, only the controllers may change the spec of a mirror. They all have the lab's own identity here.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: mirrors-are-read-only}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [machine.openshift.io, cluster.x-k8s.io], apiVersions: ["*"], operations: [UPDATE], resources: [machines, machinesets]}
  matchConditions:
  - {name: not-a-controller, expression: "request.userInfo.username != 'nodelife-lab'"}
  - name: a-mirror
    expression: >-
      request.resource.group == 'cluster.x-k8s.io'
      ? 'cluster.x-k8s.io/paused' in oldObject.metadata.?annotations.orValue({})
      : oldObject.?status.?authoritativeAPI.orValue('') == 'ClusterAPI'
  validations:
  - expression: >-
      object.spec.all(k, k == 'authoritativeAPI' || (k in oldObject.spec && object.spec[k] == oldObject.spec[k]))
    message: the other API is authoritative, so only spec.authoritativeAPI may change
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: mirrors-are-read-only}
spec: {policyName: mirrors-are-read-only, validationActions: [Deny]}
