# Objects as Cluster API 1.13 and its AWS provider wrote them on the lab, without the fields and conditions that nothing reads.
before-drain:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    annotations: {pre-drain.delete.hook.machine.cluster.x-k8s.io/HoldDrain: nodelife.github.io}
    creationTimestamp: '2027-01-04T18:13:56Z'
    deletionGracePeriodSeconds: 0
    deletionTimestamp: '2027-01-04T18:14:57Z'
    finalizers: [machine.cluster.x-k8s.io]
    labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, cluster.x-k8s.io/set-name: nodelife-fmp7g-bfr, machine.openshift.io/cluster-api-cluster: lab-jdqzb,
      machine.openshift.io/cluster-api-machineset: nodelife-fmp7g-bfr, node-role.kubernetes.io/worker: '', node.kubernetes.io/exclude-from-external-load-balancers: 'true',
      nodelife.github.io/run: fmp7g, remediation.medik8s.io/exclude-from-remediation: 'true'}
    name: nodelife-fmp7g-bfr-zzqmc
    namespace: openshift-cluster-api
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, blockOwnerDeletion: true, controller: true, kind: MachineSet, name: nodelife-fmp7g-bfr, uid: 09dfe5ac-0a05-4c3f-9108-b2391d4ece18}
  spec:
    bootstrap: {dataSecretName: worker-user-data}
    clusterName: lab-jdqzb
    deletion: {nodeDeletionTimeoutSeconds: 10}
    failureDomain: us-west-2a
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: nodelife-fmp7g-bfr-zzqmc}
    providerID: aws:///us-west-2a/i-083ec8302e40842c5
  status:
    addresses:
    - {address: ip-10-0-0-35.us-west-2.compute.internal, type: InternalDNS}
    - {address: 10.0.0.35, type: InternalIP}
    conditions:
    - {lastTransitionTime: '2027-01-04T18:13:59Z', reason: Ready, status: 'True', type: InfrastructureReady}
    - {lastTransitionTime: '2027-01-04T18:13:56Z', reason: NotPaused, status: 'False', type: Paused}
    - {lastTransitionTime: '2027-01-04T18:14:57Z', message: 'Waiting for pre-drain hooks to succeed (hooks: pre-drain.delete.hook.machine.cluster.x-k8s.io/HoldDrain)',
      reason: WaitingForPreDrainHook, status: 'True', type: Deleting}
    initialization: {infrastructureProvisioned: true}
    lastUpdated: '2027-01-04T18:14:02Z'
    nodeRef: {name: ip-10-0-0-35.us-west-2.compute.internal}
    phase: Running
before-terminate:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    annotations: {pre-terminate.delete.hook.machine.cluster.x-k8s.io/HoldInstance: nodelife.github.io}
    creationTimestamp: '2027-01-04T18:14:53Z'
    deletionGracePeriodSeconds: 0
    deletionTimestamp: '2027-01-04T18:15:56Z'
    finalizers: [machine.cluster.x-k8s.io]
    labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, cluster.x-k8s.io/set-name: nodelife-fmp7g-gc9, machine.openshift.io/cluster-api-cluster: lab-jdqzb,
      machine.openshift.io/cluster-api-machineset: nodelife-fmp7g-gc9, node-role.kubernetes.io/worker: '', node.kubernetes.io/exclude-from-external-load-balancers: 'true',
      nodelife.github.io/run: fmp7g, remediation.medik8s.io/exclude-from-remediation: 'true'}
    name: nodelife-fmp7g-gc9-wrbzl
    namespace: openshift-cluster-api
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, blockOwnerDeletion: true, controller: true, kind: MachineSet, name: nodelife-fmp7g-gc9, uid: d3667954-e10d-4e65-aded-28c996ec5fb9}
  spec:
    bootstrap: {dataSecretName: worker-user-data}
    clusterName: lab-jdqzb
    deletion: {nodeDeletionTimeoutSeconds: 10}
    failureDomain: us-west-2a
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: nodelife-fmp7g-gc9-wrbzl}
    providerID: aws:///us-west-2a/i-0ee7470d8ac684749
  status:
    addresses:
    - {address: ip-10-0-0-37.us-west-2.compute.internal, type: InternalDNS}
    - {address: 10.0.0.37, type: InternalIP}
    conditions:
    - {lastTransitionTime: '2027-01-04T18:14:55Z', reason: Ready, status: 'True', type: InfrastructureReady}
    - {lastTransitionTime: '2027-01-04T18:14:53Z', reason: NotPaused, status: 'False', type: Paused}
    - {lastTransitionTime: '2027-01-04T18:15:58Z', message: 'Waiting for pre-terminate hooks to succeed (hooks: pre-terminate.delete.hook.machine.cluster.x-k8s.io/HoldInstance)',
      reason: WaitingForPreTerminateHook, status: 'True', type: Deleting}
    deletion: {nodeDrainStartTime: '2027-01-04T18:15:57Z'}
    initialization: {infrastructureProvisioned: true}
    lastUpdated: '2027-01-04T18:15:58Z'
    nodeRef: {name: ip-10-0-0-37.us-west-2.compute.internal}
    phase: Deleting
draining:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    creationTimestamp: '2027-01-04T18:13:56Z'
    deletionGracePeriodSeconds: 0
    deletionTimestamp: '2027-01-04T18:14:57Z'
    finalizers: [machine.cluster.x-k8s.io]
    labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, cluster.x-k8s.io/set-name: nodelife-fmp7g-bfr, machine.openshift.io/cluster-api-cluster: lab-jdqzb,
      machine.openshift.io/cluster-api-machineset: nodelife-fmp7g-bfr, node-role.kubernetes.io/worker: '', node.kubernetes.io/exclude-from-external-load-balancers: 'true',
      nodelife.github.io/run: fmp7g, remediation.medik8s.io/exclude-from-remediation: 'true'}
    name: nodelife-fmp7g-bfr-zzqmc
    namespace: openshift-cluster-api
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, blockOwnerDeletion: true, controller: true, kind: MachineSet, name: nodelife-fmp7g-bfr, uid: 09dfe5ac-0a05-4c3f-9108-b2391d4ece18}
  spec:
    bootstrap: {dataSecretName: worker-user-data}
    clusterName: lab-jdqzb
    deletion: {nodeDeletionTimeoutSeconds: 10}
    failureDomain: us-west-2a
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: nodelife-fmp7g-bfr-zzqmc}
    providerID: aws:///us-west-2a/i-083ec8302e40842c5
  status:
    addresses:
    - {address: ip-10-0-0-35.us-west-2.compute.internal, type: InternalDNS}
    - {address: 10.0.0.35, type: InternalIP}
    conditions:
    - {lastTransitionTime: '2027-01-04T18:13:59Z', reason: Ready, status: 'True', type: InfrastructureReady}
    - {lastTransitionTime: '2027-01-04T18:13:56Z', reason: NotPaused, status: 'False', type: Paused}
    - {lastTransitionTime: '2027-01-04T18:14:57Z', message: 'Drain not completed yet (started at 2027-01-04T18:15:00Z):

        * Pod nodelife-fmp7g-4/resident-c8dpq: deletionTimestamp set, but still not removed from the Node

        * Pod nodelife-fmp7g-4/resident-fkb7h: cannot evict pod as it would violate the pod''s disruption budget. The disruption budget resident-fkb7h
        needs 1 healthy pods and has 1 currently', reason: DrainingNode, status: 'True', type: Deleting}
    deletion: {nodeDrainStartTime: '2027-01-04T18:15:00Z'}
    initialization: {infrastructureProvisioned: true}
    lastUpdated: '2027-01-04T18:14:57Z'
    nodeRef: {name: ip-10-0-0-35.us-west-2.compute.internal}
    phase: Deleting
health-check:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachineHealthCheck
  metadata:
    creationTimestamp: '2027-01-04T18:08:53Z'
    labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, nodelife.github.io/run: fmp7g}
    name: nodelife-fmp7g-srz
    namespace: openshift-cluster-api
  spec:
    checks:
      nodeStartupTimeoutSeconds: 0
      unhealthyNodeConditions:
      - {status: 'True', timeoutSeconds: 1, type: NodelifeUnhealthy}
    clusterName: lab-jdqzb
    remediation:
      triggerIf: {unhealthyLessThanOrEqualTo: 0}
    selector:
      matchExpressions:
      - {key: nodelife.github.io/run, operator: Exists}
      - key: machine.openshift.io/cluster-api-machineset
        operator: In
        values: [nodelife-fmp7g-srz, nodelife-fmp7g-q2n]
  status:
    conditions:
    - {lastTransitionTime: '2027-01-04T18:09:08Z', message: 'Remediation is not allowed, the number of not started or unhealthy machines exceeds
        maxUnhealthy (total: 2, unhealthy: 2, maxUnhealthy: 0)', reason: TooManyUnhealthy, status: 'False', type: RemediationAllowed}
    - {lastTransitionTime: '2027-01-04T18:08:53Z', reason: NotPaused, status: 'False', type: Paused}
running:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    creationTimestamp: '2027-01-04T18:03:13Z'
    finalizers: [machine.cluster.x-k8s.io]
    labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, cluster.x-k8s.io/set-name: lab-jdqzb-worker-us-west-2a, machine.openshift.io/cluster-api-cluster: lab-jdqzb,
      machine.openshift.io/cluster-api-machineset: lab-jdqzb-worker-us-west-2a, node-role.kubernetes.io/worker: ''}
    name: lab-jdqzb-worker-us-west-2a-qkl77
    namespace: openshift-cluster-api
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, blockOwnerDeletion: true, controller: true, kind: MachineSet, name: lab-jdqzb-worker-us-west-2a,
      uid: 81704c8c-24ec-4c0f-8731-87308fb6ef14}
  spec:
    bootstrap: {dataSecretName: worker-user-data}
    clusterName: lab-jdqzb
    deletion: {nodeDeletionTimeoutSeconds: 10}
    failureDomain: us-west-2a
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: lab-jdqzb-worker-us-west-2a-qkl77}
    providerID: aws:///us-west-2a/i-014f3ae0d0bd446a1
  status:
    addresses:
    - {address: ip-10-0-0-12.us-west-2.compute.internal, type: InternalDNS}
    - {address: 10.0.0.12, type: InternalIP}
    conditions:
    - {lastTransitionTime: '2027-01-04T18:03:16Z', reason: Ready, status: 'True', type: InfrastructureReady}
    - {lastTransitionTime: '2027-01-04T18:03:13Z', reason: NotPaused, status: 'False', type: Paused}
    - {lastTransitionTime: '2027-01-04T18:03:14Z', reason: NotDeleting, status: 'False', type: Deleting}
    initialization: {infrastructureProvisioned: true}
    lastUpdated: '2027-01-04T18:03:17Z'
    nodeRef: {name: ip-10-0-0-12.us-west-2.compute.internal}
    phase: Running
set:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachineSet
  metadata:
    creationTimestamp: '2027-01-04T18:03:11Z'
    finalizers: [cluster.x-k8s.io/machineset]
    labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, machine.openshift.io/cluster-api-cluster: lab-jdqzb}
    name: lab-jdqzb-worker-us-west-2a
    namespace: openshift-cluster-api
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: lab-jdqzb, uid: 62f517a6-0627-45ea-babc-7fb803c4c7f2}
  spec:
    clusterName: lab-jdqzb
    replicas: 1
    selector:
      matchLabels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, machine.openshift.io/cluster-api-cluster: lab-jdqzb, machine.openshift.io/cluster-api-machineset: lab-jdqzb-worker-us-west-2a}
    template:
      metadata:
        labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, machine.openshift.io/cluster-api-cluster: lab-jdqzb, machine.openshift.io/cluster-api-machineset: lab-jdqzb-worker-us-west-2a,
          node-role.kubernetes.io/worker: ''}
      spec:
        bootstrap: {dataSecretName: worker-user-data}
        clusterName: lab-jdqzb
        failureDomain: us-west-2a
        infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: lab-jdqzb-worker-us-west-2a-27e8a272}
  status:
    availableReplicas: 1
    conditions:
    - {lastTransitionTime: '2027-01-04T18:03:14Z', reason: NotScalingUp, status: 'False', type: ScalingUp}
    - {lastTransitionTime: '2027-01-04T18:03:12Z', reason: NotPaused, status: 'False', type: Paused}
    - {lastTransitionTime: '2027-01-04T18:03:13Z', reason: NotDeleting, status: 'False', type: Deleting}
    deprecated:
      v1beta1: {availableReplicas: 1, fullyLabeledReplicas: 1, readyReplicas: 1}
    readyReplicas: 1
    replicas: 1
    selector: cluster.x-k8s.io/cluster-name=lab-jdqzb,machine.openshift.io/cluster-api-cluster=lab-jdqzb,machine.openshift.io/cluster-api-machineset=lab-jdqzb-worker-us-west-2a
    upToDateReplicas: 0
stopped:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    creationTimestamp: '2027-01-04T18:13:52Z'
    finalizers: [machine.cluster.x-k8s.io]
    labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, cluster.x-k8s.io/set-name: nodelife-fmp7g-9gf, machine.openshift.io/cluster-api-cluster: lab-jdqzb,
      machine.openshift.io/cluster-api-machineset: nodelife-fmp7g-9gf, node-role.kubernetes.io/worker: '', node.kubernetes.io/exclude-from-external-load-balancers: 'true',
      nodelife.github.io/run: fmp7g, remediation.medik8s.io/exclude-from-remediation: 'true'}
    name: nodelife-fmp7g-9gf-4msg9
    namespace: openshift-cluster-api
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, blockOwnerDeletion: true, controller: true, kind: MachineSet, name: nodelife-fmp7g-9gf, uid: 1db9036d-c126-4f85-a2f2-d7631d455b89}
  spec:
    bootstrap: {dataSecretName: worker-user-data}
    clusterName: lab-jdqzb
    deletion: {nodeDeletionTimeoutSeconds: 10}
    failureDomain: us-west-2a
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: nodelife-fmp7g-9gf-4msg9}
    providerID: aws:///us-west-2a/i-052f95386b7714685
  status:
    addresses:
    - {address: ip-10-0-0-33.us-west-2.compute.internal, type: InternalDNS}
    - {address: 10.0.0.33, type: InternalIP}
    conditions:
    - {lastTransitionTime: '2027-01-04T18:14:01Z', message: 1 of 2 completed, reason: InstanceStopped, status: 'False', type: InfrastructureReady}
    - {lastTransitionTime: '2027-01-04T18:13:52Z', reason: NotPaused, status: 'False', type: Paused}
    - {lastTransitionTime: '2027-01-04T18:13:53Z', reason: NotDeleting, status: 'False', type: Deleting}
    initialization: {infrastructureProvisioned: true}
    lastUpdated: '2027-01-04T18:13:56Z'
    nodeRef: {name: ip-10-0-0-33.us-west-2.compute.internal}
    phase: Running
template:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSMachineTemplate
  metadata:
    creationTimestamp: '2027-01-04T18:03:11Z'
    labels: {machine.openshift.io/cluster-api-machineset: lab-jdqzb-worker-us-west-2a}
    name: lab-jdqzb-worker-us-west-2a-27e8a272
    namespace: openshift-cluster-api
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: lab-jdqzb, uid: 62f517a6-0627-45ea-babc-7fb803c4c7f2}
  spec:
    template:
      spec:
        additionalTags: {kubernetes.io/cluster/lab-jdqzb: owned}
        ami: {id: ami-0c0ffee0c0ffee001}
        hostAffinity: default
        ignition: {storageType: UnencryptedUserData}
        instanceType: m6i.xlarge
        publicIP: false
        subnet:
          filters:
          - name: tag:Name
            values: [lab-jdqzb-subnet-private-us-west-2a]
  status:
    conditions:
    - {lastTransitionTime: '2027-01-04T18:03:13Z', reason: NotPaused, status: 'False', type: Paused}
terminated:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    creationTimestamp: '2027-01-04T18:12:02Z'
    finalizers: [machine.cluster.x-k8s.io]
    labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, cluster.x-k8s.io/set-name: nodelife-fmp7g-tnv, machine.openshift.io/cluster-api-cluster: lab-jdqzb,
      machine.openshift.io/cluster-api-machineset: nodelife-fmp7g-tnv, node-role.kubernetes.io/worker: '', node.kubernetes.io/exclude-from-external-load-balancers: 'true',
      nodelife.github.io/run: fmp7g, remediation.medik8s.io/exclude-from-remediation: 'true'}
    name: nodelife-fmp7g-tnv-gwrsh
    namespace: openshift-cluster-api
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, blockOwnerDeletion: true, controller: true, kind: MachineSet, name: nodelife-fmp7g-tnv, uid: 044ec98f-7eb5-4676-8fb1-3d7a51649af7}
  spec:
    bootstrap: {dataSecretName: worker-user-data}
    clusterName: lab-jdqzb
    deletion: {nodeDeletionTimeoutSeconds: 10}
    failureDomain: us-west-2a
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: nodelife-fmp7g-tnv-gwrsh}
    providerID: aws:///us-west-2a/i-0929de5bf16a84754
  status:
    addresses:
    - {address: ip-10-0-0-31.us-west-2.compute.internal, type: InternalDNS}
    - {address: 10.0.0.31, type: InternalIP}
    conditions:
    - {lastTransitionTime: '2027-01-04T18:13:59Z', message: 1 of 2 completed, reason: InstanceTerminated, status: 'False', type: InfrastructureReady}
    - {lastTransitionTime: '2027-01-04T18:12:02Z', reason: NotPaused, status: 'False', type: Paused}
    - {lastTransitionTime: '2027-01-04T18:12:03Z', reason: NotDeleting, status: 'False', type: Deleting}
    deprecated:
      v1beta1: {failureMessage: 'Failure detected from referenced resource infrastructure.cluster.x-k8s.io/v1beta2, Kind=AWSMachine with name
          "nodelife-fmp7g-tnv-gwrsh": EC2 instance state "terminated" is unexpected', failureReason: UpdateError}
    initialization: {infrastructureProvisioned: true}
    lastUpdated: '2027-01-04T18:12:07Z'
    nodeRef: {name: ip-10-0-0-31.us-west-2.compute.internal}
    phase: Running
terminating:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata:
    creationTimestamp: '2027-01-04T18:03:58Z'
    deletionGracePeriodSeconds: 0
    deletionTimestamp: '2027-01-04T18:06:21Z'
    finalizers: [machine.cluster.x-k8s.io]
    labels: {cluster.x-k8s.io/cluster-name: lab-jdqzb, cluster.x-k8s.io/set-name: nodelife-fmp7g-2lq, machine.openshift.io/cluster-api-cluster: lab-jdqzb,
      machine.openshift.io/cluster-api-machineset: nodelife-fmp7g-2lq, node-role.kubernetes.io/worker: '', node.kubernetes.io/exclude-from-external-load-balancers: 'true',
      nodelife.github.io/run: fmp7g, remediation.medik8s.io/exclude-from-remediation: 'true'}
    name: nodelife-fmp7g-2lq-w8nz9
    namespace: openshift-cluster-api
    ownerReferences:
    - {apiVersion: cluster.x-k8s.io/v1beta2, blockOwnerDeletion: true, controller: true, kind: MachineSet, name: nodelife-fmp7g-2lq, uid: 33302b8a-faa3-4f1f-9151-a54b7a205712}
  spec:
    bootstrap: {dataSecretName: worker-user-data}
    clusterName: lab-jdqzb
    deletion: {nodeDeletionTimeoutSeconds: 10}
    failureDomain: us-west-2a
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: nodelife-fmp7g-2lq-w8nz9}
    providerID: aws:///us-west-2a/i-0ec3fc2e3969342a4
  status:
    addresses:
    - {address: ip-10-0-0-14.us-west-2.compute.internal, type: InternalDNS}
    - {address: 10.0.0.14, type: InternalIP}
    conditions:
    - {lastTransitionTime: '2027-01-04T18:04:01Z', reason: Ready, status: 'True', type: InfrastructureReady}
    - {lastTransitionTime: '2027-01-04T18:03:58Z', reason: NotPaused, status: 'False', type: Paused}
    - {lastTransitionTime: '2027-01-04T18:06:23Z', message: Waiting for AWSMachine to be deleted, reason: WaitingForInfrastructureDeletion,
      status: 'True', type: Deleting}
    deletion: {nodeDrainStartTime: '2027-01-04T18:06:22Z'}
    initialization: {infrastructureProvisioned: true}
    lastUpdated: '2027-01-04T18:04:04Z'
    nodeRef: {name: ip-10-0-0-14.us-west-2.compute.internal}
    phase: Running
out-of-quota:
  apiVersion: cluster.x-k8s.io/v1beta2
  kind: Machine
  metadata: {creationTimestamp: '2027-01-04T18:18:55Z', name: nodelife-k4fvb-m8s-nbdmp, namespace: openshift-cluster-api}
  spec:
    bootstrap: {dataSecretName: worker-user-data}
    clusterName: lab-jdqzb
    deletion: {nodeDeletionTimeoutSeconds: 10}
    failureDomain: us-west-2a
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: nodelife-k4fvb-m8s-nbdmp}
  status:
    conditions:
    - {lastTransitionTime: '2027-01-04T18:18:56Z', message: 0 of 2 completed, observedGeneration: 1, reason: InstanceProvisionFailed, status: 'False',
      type: InfrastructureReady}
    phase: Pending
out-of-quota-at-provider:
  apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
  kind: AWSMachine
  metadata: {creationTimestamp: '2027-01-04T18:18:55Z', name: nodelife-k4fvb-m8s-nbdmp, namespace: openshift-cluster-api}
  status:
    conditions:
    - {lastTransitionTime: '2027-01-04T18:18:56Z', message: 0 of 2 completed, reason: InstanceProvisionFailed, severity: Error, status: 'False',
      type: Ready}
    - {lastTransitionTime: '2027-01-04T18:19:02Z', message: 'failed to create AWSMachine instance: failed to run instance: operation error EC2:
        RunInstances, https response error StatusCode: 400, RequestID: bc40d96d-7ee8-4fbc-9764-799cd23a2687, api error VcpuLimitExceeded: You
        have requested more vCPU capacity than your current vCPU limit of 32 allows for the instance bucket that the specified instance type
        belongs to. Please visit http://aws.amazon.com/contact-us/ec2-request to request an adjustment to this limit.', reason: InstanceProvisionFailed,
      severity: Error, status: 'False', type: InstanceReady}
    - {lastTransitionTime: '2027-01-04T18:18:56Z', reason: NotPaused, status: 'False', type: Paused}
