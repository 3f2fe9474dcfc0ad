apiVersion: v1
items:
- apiVersion: config.openshift.io/v1
  kind: Infrastructure
  metadata:
    creationTimestamp: "2027-01-03T01:40:33Z"
    generation: 1
    name: cluster
    resourceVersion: "272"
    uid: 539e8d84-9ad5-4e28-831e-68185135b259
  spec:
    cloudConfig:
      name: ""
    platformSpec:
      aws:
        serviceEndpoints:
        - name: ec2
          url: https://10.0.0.1
      type: AWS
  status:
    apiServerInternalURI: https://10.0.0.1:6443
    apiServerURL: https://10.0.0.1:6443
    controlPlaneTopology: HighlyAvailable
    cpuPartitioning: None
    etcdDiscoveryDomain: ""
    infrastructureName: lab-6xhgv
    infrastructureTopology: HighlyAvailable
    platformStatus:
      aws:
        region: us-west-2
        serviceEndpoints:
        - name: ec2
          url: https://10.0.0.1
      type: AWS
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata:
    creationTimestamp: "2027-01-03T01:40:33Z"
    generation: 1
    name: version
    resourceVersion: "269"
    uid: e870e6c1-2e1c-44c9-ab86-fccf4f6aae7f
  spec:
    clusterID: d6cc91a5-409b-4948-aaea-6d927d0d61be
  status:
    availableUpdates: null
    capabilities:
      enabledCapabilities:
      - MachineAPI
      - baremetal
      - CloudControllerManager
      - CloudCredential
      knownCapabilities:
      - baremetal
      - Console
      - Insights
      - marketplace
      - Storage
      - openshift-samples
      - CSISnapshot
      - NodeTuning
      - MachineAPI
      - Build
      - DeploymentConfig
      - ImageRegistry
      - OperatorLifecycleManager
      - OperatorLifecycleManagerV1
      - CloudCredential
      - Ingress
      - CloudControllerManager
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:31Z"
      message: Done applying 4.20.0-lab
      status: "True"
      type: Available
    - lastTransitionTime: "2027-01-03T01:40:31Z"
      status: "False"
      type: Failing
    - lastTransitionTime: "2027-01-03T01:40:31Z"
      message: Cluster version is 4.20.0-lab
      status: "False"
      type: Progressing
    desired:
      image: lab.invalid/openshift/release:4.20.0-lab
      version: 4.20.0-lab
    history:
    - completionTime: "2027-01-03T01:40:31Z"
      image: lab.invalid/openshift/release:4.20.0-lab
      startedTime: "2027-01-03T01:40:31Z"
      state: Completed
      verified: false
      version: 4.20.0-lab
    observedGeneration: 1
    versionHash: lab
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machine.openshift.io/machine: openshift-machine-api/lab-6xhgv-master-0
      machineconfiguration.openshift.io/controlPlaneTopology: HighlyAvailable
      machineconfiguration.openshift.io/currentConfig: rendered-master-a99d795acd7292714d3dd528498b30bc
      machineconfiguration.openshift.io/desiredConfig: rendered-master-a99d795acd7292714d3dd528498b30bc
      machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-master-a99d795acd7292714d3dd528498b30bc
      machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-master-a99d795acd7292714d3dd528498b30bc
      machineconfiguration.openshift.io/post-config-action: ""
      machineconfiguration.openshift.io/reason: ""
      machineconfiguration.openshift.io/state: Done
      node.alpha.kubernetes.io/ttl: "0"
      volumes.kubernetes.io/controller-managed-attach-detach: "true"
    creationTimestamp: "2027-01-03T01:40:42Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m6i.xlarge
      beta.kubernetes.io/os: linux
      failure-domain.beta.kubernetes.io/region: us-west-2
      failure-domain.beta.kubernetes.io/zone: us-west-2a
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: ip-10-0-0-10.us-west-2.compute.internal
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: ""
      node-role.kubernetes.io/master: ""
      node.kubernetes.io/instance-type: m6i.xlarge
      node.openshift.io/os_id: rhcos
      topology.kubernetes.io/region: us-west-2
      topology.kubernetes.io/zone: us-west-2a
    name: ip-10-0-0-10.us-west-2.compute.internal
    resourceVersion: "740"
    uid: d3b34370-7848-487e-ae61-354da6b14eb4
  spec:
    providerID: aws:///us-west-2a/i-066b0118038684f32
    taints:
    - effect: NoSchedule
      key: node-role.kubernetes.io/master
  status:
    addresses:
    - address: 10.0.0.10
      type: InternalIP
    - address: ip-10-0-0-10.us-west-2.compute.internal
      type: InternalDNS
    - address: ip-10-0-0-10.us-west-2.compute.internal
      type: Hostname
    allocatable:
      cpu: "2"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "250"
    capacity:
      cpu: "2"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "250"
    conditions:
    - lastHeartbeatTime: "2027-01-03T01:40:44Z"
      lastTransitionTime: "2027-01-03T01:40:42Z"
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: "False"
      type: MemoryPressure
    - lastHeartbeatTime: "2027-01-03T01:40:44Z"
      lastTransitionTime: "2027-01-03T01:40:42Z"
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: "False"
      type: DiskPressure
    - lastHeartbeatTime: "2027-01-03T01:40:44Z"
      lastTransitionTime: "2027-01-03T01:40:42Z"
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: "False"
      type: PIDPressure
    - lastHeartbeatTime: "2027-01-03T01:40:44Z"
      lastTransitionTime: "2027-01-03T01:40:44Z"
      message: kubelet is posting ready status
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 10250
    images:
    - names:
      - lab.invalid/openshift/pod:lab
      sizeBytes: 31775371
    - names:
      - lab.invalid/openshift/machine-config-operator:lab
      sizeBytes: 31775359
    nodeInfo:
      architecture: amd64
      bootID: 9ac7d84f-1ff9-47d3-aea2-918356df772a
      containerRuntimeVersion: containerd://1.6.20
      kernelVersion: 7.3.0-fc-v793
      kubeProxyVersion: ""
      kubeletVersion: v1.34.3
      machineID: 44b6f9592fa8432bada5c0126a515bba
      operatingSystem: linux
      osImage: nodelife lab, standing in for CoreOS
      systemUUID: ec201180-3868-4f32-9637-7b3b80951db2
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machine.openshift.io/machine: openshift-machine-api/lab-6xhgv-worker-us-west-2a-fvv79
      machineconfiguration.openshift.io/controlPlaneTopology: HighlyAvailable
      machineconfiguration.openshift.io/currentConfig: rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/desiredConfig: rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/post-config-action: ""
      machineconfiguration.openshift.io/reason: ""
      machineconfiguration.openshift.io/state: Done
      node.alpha.kubernetes.io/ttl: "0"
      volumes.kubernetes.io/controller-managed-attach-detach: "true"
    creationTimestamp: "2027-01-03T01:40:42Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m6i.xlarge
      beta.kubernetes.io/os: linux
      failure-domain.beta.kubernetes.io/region: us-west-2
      failure-domain.beta.kubernetes.io/zone: us-west-2a
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: ip-10-0-0-11.us-west-2.compute.internal
      kubernetes.io/os: linux
      node-role.kubernetes.io/worker: ""
      node.kubernetes.io/instance-type: m6i.xlarge
      node.openshift.io/os_id: rhcos
      topology.kubernetes.io/region: us-west-2
      topology.kubernetes.io/zone: us-west-2a
    name: ip-10-0-0-11.us-west-2.compute.internal
    resourceVersion: "978"
    uid: 872e1a3f-5dac-47a8-9ee2-bbc64544040f
  spec:
    providerID: aws:///us-west-2a/i-0fe723608f823403b
  status:
    addresses:
    - address: 10.0.0.11
      type: InternalIP
    - address: ip-10-0-0-11.us-west-2.compute.internal
      type: InternalDNS
    - address: ip-10-0-0-11.us-west-2.compute.internal
      type: Hostname
    allocatable:
      cpu: "2"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "250"
    capacity:
      cpu: "2"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "250"
    conditions:
    - lastHeartbeatTime: "2027-01-03T01:43:26Z"
      lastTransitionTime: "2027-01-03T01:40:42Z"
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: "False"
      type: MemoryPressure
    - lastHeartbeatTime: "2027-01-03T01:43:26Z"
      lastTransitionTime: "2027-01-03T01:40:42Z"
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: "False"
      type: DiskPressure
    - lastHeartbeatTime: "2027-01-03T01:43:26Z"
      lastTransitionTime: "2027-01-03T01:40:42Z"
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: "False"
      type: PIDPressure
    - lastHeartbeatTime: "2027-01-03T01:43:26Z"
      lastTransitionTime: "2027-01-03T01:40:44Z"
      message: kubelet is posting ready status
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 10250
    images:
    - names:
      - lab.invalid/openshift/pod:lab
      sizeBytes: 31775371
    - names:
      - lab.invalid/openshift/machine-config-operator:lab
      sizeBytes: 31775359
    nodeInfo:
      architecture: amd64
      bootID: c860f2f6-e1ef-4581-8061-6cf6f24b77a9
      containerRuntimeVersion: containerd://1.6.20
      kernelVersion: 7.3.0-fc-v793
      kubeProxyVersion: ""
      kubeletVersion: v1.34.3
      machineID: 840dd2f9587d48ab915698e327625666
      operatingSystem: linux
      osImage: nodelife lab, standing in for CoreOS
      systemUUID: ec223608-f823-403b-aa9f-ee87cc42c7e1
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machine.openshift.io/machine: openshift-machine-api/lab-6xhgv-worker-us-west-2b-pmkx5
      machineconfiguration.openshift.io/controlPlaneTopology: HighlyAvailable
      machineconfiguration.openshift.io/currentConfig: rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/desiredConfig: rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/post-config-action: ""
      machineconfiguration.openshift.io/reason: ""
      machineconfiguration.openshift.io/state: Done
      node.alpha.kubernetes.io/ttl: "0"
      volumes.kubernetes.io/controller-managed-attach-detach: "true"
    creationTimestamp: "2027-01-03T01:40:43Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m6i.xlarge
      beta.kubernetes.io/os: linux
      failure-domain.beta.kubernetes.io/region: us-west-2
      failure-domain.beta.kubernetes.io/zone: us-west-2b
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: ip-10-0-0-12.us-west-2.compute.internal
      kubernetes.io/os: linux
      node-role.kubernetes.io/worker: ""
      node.kubernetes.io/instance-type: m6i.xlarge
      node.openshift.io/os_id: rhcos
      topology.kubernetes.io/region: us-west-2
      topology.kubernetes.io/zone: us-west-2b
    name: ip-10-0-0-12.us-west-2.compute.internal
    resourceVersion: "741"
    uid: 12789879-a6d8-4011-bd8d-966437bad2a2
  spec:
    providerID: aws:///us-west-2b/i-0a4d463bc8f9a4e08
  status:
    addresses:
    - address: 10.0.0.12
      type: InternalIP
    - address: ip-10-0-0-12.us-west-2.compute.internal
      type: InternalDNS
    - address: ip-10-0-0-12.us-west-2.compute.internal
      type: Hostname
    allocatable:
      cpu: "2"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "250"
    capacity:
      cpu: "2"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "250"
    conditions:
    - lastHeartbeatTime: "2027-01-03T01:40:44Z"
      lastTransitionTime: "2027-01-03T01:40:43Z"
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: "False"
      type: MemoryPressure
    - lastHeartbeatTime: "2027-01-03T01:40:44Z"
      lastTransitionTime: "2027-01-03T01:40:43Z"
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: "False"
      type: DiskPressure
    - lastHeartbeatTime: "2027-01-03T01:40:44Z"
      lastTransitionTime: "2027-01-03T01:40:43Z"
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: "False"
      type: PIDPressure
    - lastHeartbeatTime: "2027-01-03T01:40:44Z"
      lastTransitionTime: "2027-01-03T01:40:44Z"
      message: kubelet is posting ready status
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 10250
    images:
    - names:
      - lab.invalid/openshift/pod:lab
      sizeBytes: 31775371
    - names:
      - lab.invalid/openshift/machine-config-operator:lab
      sizeBytes: 31775359
    nodeInfo:
      architecture: amd64
      bootID: 6a6cf556-caef-49e7-af00-c5e9511b2d61
      containerRuntimeVersion: containerd://1.6.20
      kernelVersion: 7.3.0-fc-v793
      kubeProxyVersion: ""
      kubeletVersion: v1.34.3
      machineID: d522325a6db24161b102362a07239701
      operatingSystem: linux
      osImage: nodelife lab, standing in for CoreOS
      systemUUID: ec2463bc-8f9a-4e08-8a29-0797fa0513c2
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machine.openshift.io/machine: openshift-machine-api/lab-6xhgv-worker-us-west-2a-8zf8w
      machineconfiguration.openshift.io/controlPlaneTopology: HighlyAvailable
      machineconfiguration.openshift.io/currentConfig: rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/desiredConfig: rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      machineconfiguration.openshift.io/post-config-action: ""
      machineconfiguration.openshift.io/reason: ""
      machineconfiguration.openshift.io/state: Done
      node.alpha.kubernetes.io/ttl: "0"
      volumes.kubernetes.io/controller-managed-attach-detach: "true"
    creationTimestamp: "2027-01-03T01:41:00Z"
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m6i.xlarge
      beta.kubernetes.io/os: linux
      failure-domain.beta.kubernetes.io/region: us-west-2
      failure-domain.beta.kubernetes.io/zone: us-west-2a
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: ip-10-0-0-13.us-west-2.compute.internal
      kubernetes.io/os: linux
      node-role.kubernetes.io/worker: ""
      node.kubernetes.io/instance-type: m6i.xlarge
      node.openshift.io/os_id: rhcos
      topology.kubernetes.io/region: us-west-2
      topology.kubernetes.io/zone: us-west-2a
    name: ip-10-0-0-13.us-west-2.compute.internal
    resourceVersion: "857"
    uid: 9afadd28-6b71-48ac-9036-222442053480
  spec:
    providerID: aws:///us-west-2a/i-039cd3613f049466b
  status:
    addresses:
    - address: 10.0.0.13
      type: InternalIP
    - address: 203.0.113.1
      type: ExternalIP
    - address: ip-10-0-0-13.us-west-2.compute.internal
      type: InternalDNS
    - address: ip-10-0-0-13.us-west-2.compute.internal
      type: Hostname
    - address: ec2-203-0-113-1.us-west-2.compute.amazonaws.com
      type: ExternalDNS
    allocatable:
      cpu: "2"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "250"
    capacity:
      cpu: "2"
      hugepages-1Gi: "0"
      hugepages-2Mi: "0"
      memory: 24681188Ki
      pods: "250"
    conditions:
    - lastHeartbeatTime: "2027-01-03T01:41:01Z"
      lastTransitionTime: "2027-01-03T01:41:00Z"
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: "False"
      type: MemoryPressure
    - lastHeartbeatTime: "2027-01-03T01:41:01Z"
      lastTransitionTime: "2027-01-03T01:41:00Z"
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: "False"
      type: DiskPressure
    - lastHeartbeatTime: "2027-01-03T01:41:01Z"
      lastTransitionTime: "2027-01-03T01:41:00Z"
      message: kubelet has sufficient PID available
      reason: KubeletHasSufficientPID
      status: "False"
      type: PIDPressure
    - lastHeartbeatTime: "2027-01-03T01:41:01Z"
      lastTransitionTime: "2027-01-03T01:41:01Z"
      message: kubelet is posting ready status
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 10250
    images:
    - names:
      - lab.invalid/openshift/pod:lab
      sizeBytes: 31775371
    - names:
      - lab.invalid/openshift/machine-config-operator:lab
      sizeBytes: 31775359
    nodeInfo:
      architecture: amd64
      bootID: 1ea959be-a2cb-41c0-93a3-7fe9feda8814
      containerRuntimeVersion: containerd://1.6.20
      kernelVersion: 7.3.0-fc-v793
      kubeProxyVersion: ""
      kubeletVersion: v1.34.3
      machineID: 24923830ea0244d5a377c9c91cfa393f
      operatingSystem: linux
      osImage: nodelife lab, standing in for CoreOS
      systemUUID: ec2d3613-f049-466b-ad23-48bc5a04cb5d
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2027-01-03T01:40:43Z"
    generateName: csr-
    name: csr-98hx8
    resourceVersion: "567"
    uid: 1a99c2fc-95dc-48f9-b0d5-5d408228aede
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - X509SHA256=c6c58eb9787d4ac2c1e9be8bf2b22a3138ffb37a6b768f5000f4539b1f0baa10
    groups:
    - system:nodes
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQlhEQ0NBUUlDQVFBd1ZURVZNQk1HQTFVRUNoTU1jM2x6ZEdWdE9tNXZaR1Z6TVR3d09nWURWUVFERXpOegplWE4wWlcwNmJtOWtaVHBwY0MweE1DMHdMVEF0TVRJdWRYTXRkMlZ6ZEMweUxtTnZiWEIxZEdVdWFXNTBaWEp1CllXd3dXVEFUQmdjcWhrak9QUUlCQmdncWhrak9QUU1CQndOQ0FBVGVTcDM2YTVmZGplMTN6VDJBbWYyMGRlbUkKTUNFREVaNS9NTEFrc1RWWnVzT0xYeVhiT29XTXM1eE5rUHg2UWdpUFhZVkdrRG90UHV1Mit4eVFwNlYwb0VzdwpTUVlKS29aSWh2Y05BUWtPTVR3d09qQTRCZ05WSFJFRU1UQXZnaWRwY0MweE1DMHdMVEF0TVRJdWRYTXRkMlZ6CmRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXeUhCQW9BQUF3d0NnWUlLb1pJemowRUF3SURTQUF3UlFJaEFPS1YKUlA4cTRRdTFVMStDckhUZnpmUmp3aDI3V1VqbG5aRXRxOS84eVl6R0FpQTM3b1k2cXFZOVBxbVJLN1RLRHFOQgo3VVBXcnhKNWJ5OFpvOHJzKzdyY0dRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
    username: system:node:ip-10-0-0-12.us-west-2.compute.internal
  status:
    certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUNBRENDQWFhZ0F3SUJBZ0lSQUtMQyt0cWZGWUdtTkt0dURnL0Z6emt3Q2dZSUtvWkl6ajBFQXdJd0dqRVkKTUJZR0ExVUVBeE1QYTNWaVpTMWpjM0l0YzJsbmJtVnlNQjRYRFRJM01ERXdNekF4TXpVME0xb1hEVEk0TURFdwpNekF4TXpVME0xb3dWVEVWTUJNR0ExVUVDaE1NYzNsemRHVnRPbTV2WkdWek1Ud3dPZ1lEVlFRREV6TnplWE4wClpXMDZibTlrWlRwcGNDMHhNQzB3TFRBdE1USXVkWE10ZDJWemRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXd3cKV1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVRlU3AzNmE1ZmRqZTEzelQyQW1mMjBkZW1JTUNFRApFWjUvTUxBa3NUVlp1c09MWHlYYk9vV01zNXhOa1B4NlFnaVBYWVZHa0RvdFB1dTIreHlRcDZWMG80R1JNSUdPCk1BNEdBMVVkRHdFQi93UUVBd0lIZ0RBVEJnTlZIU1VFRERBS0JnZ3JCZ0VGQlFjREFUQU1CZ05WSFJNQkFmOEUKQWpBQU1COEdBMVVkSXdRWU1CYUFGT3FPcWoyVTBUY3YyWVppbGszWjlKRzFzbnUrTURnR0ExVWRFUVF4TUMrQwpKMmx3TFRFd0xUQXRNQzB4TWk1MWN5MTNaWE4wTFRJdVkyOXRjSFYwWlM1cGJuUmxjbTVoYkljRUNnQUFEREFLCkJnZ3Foa2pPUFFRREFnTklBREJGQWlBRm9GcUZPYUtKVkQ2bkxxbVdaUm8yRmJtQUtIVk9tbi9wbEphVGx6clIKaEFJaEFOYnY4a0l1M0xhZDBuYjlXNHdrQS9kNWI4ZlQvR2Q0Z2tmaGs3Y08za1NrCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:43Z"
      lastUpdateTime: "2027-01-03T01:40:43Z"
      message: This CSR was approved during installation.
      reason: KubectlApprove
      status: "True"
      type: Approved
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2027-01-03T01:40:43Z"
    generateName: csr-
    name: csr-brx26
    resourceVersion: "571"
    uid: ceb6e079-ec72-4b28-893d-d8296c5aaa8d
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - X509SHA256=cc36903d768a4032c7dba5ffdf14aa90e6e9f1246a108de1e2258f6602072574
    groups:
    - system:nodes
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQlhEQ0NBUUlDQVFBd1ZURVZNQk1HQTFVRUNoTU1jM2x6ZEdWdE9tNXZaR1Z6TVR3d09nWURWUVFERXpOegplWE4wWlcwNmJtOWtaVHBwY0MweE1DMHdMVEF0TVRBdWRYTXRkMlZ6ZEMweUxtTnZiWEIxZEdVdWFXNTBaWEp1CllXd3dXVEFUQmdjcWhrak9QUUlCQmdncWhrak9QUU1CQndOQ0FBUTFKS3VlZUpldmYwclB1aW9nTUZUN0JPTXYKejUyY20xTFl6ZCs3YUxOeWZidXVPbVFUcHphMitFT09hOHpzT20xejBGc2QvYnBrWGpTUlhuNFh4MnJ5b0VzdwpTUVlKS29aSWh2Y05BUWtPTVR3d09qQTRCZ05WSFJFRU1UQXZnaWRwY0MweE1DMHdMVEF0TVRBdWRYTXRkMlZ6CmRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXeUhCQW9BQUFvd0NnWUlLb1pJemowRUF3SURTQUF3UlFJaEFMUXQKV2czMzhvRmNtSDlRZU5NTUFKdDk5MktvbDRhdEtTUThoSjltY3lIR0FpQi9HcnUyQTRqNXJhZDNwMEtxbVhTVQo1b1luZkpPR3BBOStGUDdjeU9lNXpBPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
    username: system:node:ip-10-0-0-10.us-west-2.compute.internal
  status:
    certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUNBVENDQWFhZ0F3SUJBZ0lSQUpEbXh6YWFZVFNTdXZWS2JXb3E3cXN3Q2dZSUtvWkl6ajBFQXdJd0dqRVkKTUJZR0ExVUVBeE1QYTNWaVpTMWpjM0l0YzJsbmJtVnlNQjRYRFRJM01ERXdNekF4TXpVME0xb1hEVEk0TURFdwpNekF4TXpVME0xb3dWVEVWTUJNR0ExVUVDaE1NYzNsemRHVnRPbTV2WkdWek1Ud3dPZ1lEVlFRREV6TnplWE4wClpXMDZibTlrWlRwcGNDMHhNQzB3TFRBdE1UQXVkWE10ZDJWemRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXd3cKV1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVExSkt1ZWVKZXZmMHJQdWlvZ01GVDdCT012ejUyYwptMUxZemQrN2FMTnlmYnV1T21RVHB6YTIrRU9PYTh6c09tMXowRnNkL2Jwa1hqU1JYbjRYeDJyeW80R1JNSUdPCk1BNEdBMVVkRHdFQi93UUVBd0lIZ0RBVEJnTlZIU1VFRERBS0JnZ3JCZ0VGQlFjREFUQU1CZ05WSFJNQkFmOEUKQWpBQU1COEdBMVVkSXdRWU1CYUFGT3FPcWoyVTBUY3YyWVppbGszWjlKRzFzbnUrTURnR0ExVWRFUVF4TUMrQwpKMmx3TFRFd0xUQXRNQzB4TUM1MWN5MTNaWE4wTFRJdVkyOXRjSFYwWlM1cGJuUmxjbTVoYkljRUNnQUFDakFLCkJnZ3Foa2pPUFFRREFnTkpBREJHQWlFQTgrSVF6QW81THRNTmx5WTdRdFlNVU52eWVlUjlVOWU1cUcrcnBqOWYKK0RJQ0lRQ1hqK3FIRjJlUDl6WVM2a0YwK2VoOVRiMzBWcEgwVWl2RjNraW5BSDdJOHc9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:43Z"
      lastUpdateTime: "2027-01-03T01:40:43Z"
      message: This CSR was approved during installation.
      reason: KubectlApprove
      status: "True"
      type: Approved
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2027-01-03T01:40:42Z"
    generateName: csr-
    name: csr-g4xvc
    resourceVersion: "479"
    uid: 3d2d282a-00b0-464e-81ba-bc1dd0bd3f35
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - JTI=70bfd9a1-681d-4e22-a5d2-49c0a5975634
    groups:
    - system:serviceaccounts
    - system:serviceaccounts:openshift-machine-config-operator
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkR6Q0J0d0lCQURCVk1SVXdFd1lEVlFRS0V3eHplWE4wWlcwNmJtOWtaWE14UERBNkJnTlZCQU1UTTNONQpjM1JsYlRwdWIyUmxPbWx3TFRFd0xUQXRNQzB4TVM1MWN5MTNaWE4wTFRJdVkyOXRjSFYwWlM1cGJuUmxjbTVoCmJEQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQTBJQUJFZ0FiN1hUM0U3c3Vlenp2RklMN3JsR2NjN2wKZlJaYjRlR3dTZkZsd0hqamVOQmdzemg4cndXUHc5dERaa00xWEtBSzlUVkNieGJEbHNVa0doOUUyRStnQURBSwpCZ2dxaGtqT1BRUURBZ05IQURCRUFpQnhDbVJQN24wR0Q0RVkrdnlwQ3pCMHhPSzBHejUzcEZBVUR6U25BdEx0CnNnSWdJMG1tQmpQS1c5dWFoWGRuQkJWb0dxS0lURDVtSmlPRGw2UlJyUWJ6MzE0PQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: kubernetes.io/kube-apiserver-client-kubelet
    uid: 194e5b68-9e9c-45b1-814c-53f6c4e3588e
    usages:
    - digital signature
    - client auth
    username: system:serviceaccount:openshift-machine-config-operator:node-bootstrapper
  status:
    certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ3ekNDQVdxZ0F3SUJBZ0lSQU43bDdTd00wYThwRmdCaURndmtzNnN3Q2dZSUtvWkl6ajBFQXdJd0dqRVkKTUJZR0ExVUVBeE1QYTNWaVpTMWpjM0l0YzJsbmJtVnlNQjRYRFRJM01ERXdNekF4TXpVME1sb1hEVEk0TURFdwpNekF4TXpVME1sb3dWVEVWTUJNR0ExVUVDaE1NYzNsemRHVnRPbTV2WkdWek1Ud3dPZ1lEVlFRREV6TnplWE4wClpXMDZibTlrWlRwcGNDMHhNQzB3TFRBdE1URXVkWE10ZDJWemRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXd3cKV1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVJJQUcrMTA5eE83TG5zODd4U0MrNjVSbkhPNVgwVwpXK0hoc0VueFpjQjQ0M2pRWUxNNGZLOEZqOFBiUTJaRE5WeWdDdlUxUW04V3c1YkZKQm9mUk5oUG8xWXdWREFPCkJnTlZIUThCQWY4RUJBTUNCNEF3RXdZRFZSMGxCQXd3Q2dZSUt3WUJCUVVIQXdJd0RBWURWUjBUQVFIL0JBSXcKQURBZkJnTlZIU01FR0RBV2dCVHFqcW85bE5FM0w5bUdZcFpOMmZTUnRiSjd2akFLQmdncWhrak9QUVFEQWdOSApBREJFQWlBMVIrZE0rRmQyaFl2TENlaXZGa2dLanhIQVNuWjlZcW1XRngwS2ZUczI1QUlnVXNudk5IUEwxdkJiCkR3QWpNY09La3Vjc1JoMC9BQVhsRDRoakRQUENWanM9Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:42Z"
      lastUpdateTime: "2027-01-03T01:40:42Z"
      message: This CSR was approved during installation.
      reason: KubectlApprove
      status: "True"
      type: Approved
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2027-01-03T01:41:00Z"
    generateName: csr-
    name: csr-jqdxr
    resourceVersion: "760"
    uid: 51d524a2-956b-4f0f-9b1b-c97d55dab853
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - JTI=70bfd9a1-681d-4e22-a5d2-49c0a5975634
    groups:
    - system:serviceaccounts
    - system:serviceaccounts:openshift-machine-config-operator
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkVEQ0J0d0lCQURCVk1SVXdFd1lEVlFRS0V3eHplWE4wWlcwNmJtOWtaWE14UERBNkJnTlZCQU1UTTNONQpjM1JsYlRwdWIyUmxPbWx3TFRFd0xUQXRNQzB4TXk1MWN5MTNaWE4wTFRJdVkyOXRjSFYwWlM1cGJuUmxjbTVoCmJEQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQTBJQUJCN3RFQ0xnNGNZQ1ZONUlVcVVmUXQ5ZEk5NGsKNmQzQVIzQXN4aFRFL1FlWTBaTVJaMUQ2ZHRuZWVQL3ZyNEZscFRvMDFnQlhFbktGdWl2K3BjSUl5NEdnQURBSwpCZ2dxaGtqT1BRUURBZ05JQURCRkFpQUplRVluQUpuZTJBWjlaMG9DSGpDQWRrUHBxckhhNTRhdFNIc1pIUm1kCndnSWhBS3k3b2VaZ3dGb2dDK2FqSmh6TU1zRWlObldKaVJvc0RqaU9GOHFXSlk2NQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: kubernetes.io/kube-apiserver-client-kubelet
    uid: 194e5b68-9e9c-45b1-814c-53f6c4e3588e
    usages:
    - digital signature
    - client auth
    username: system:serviceaccount:openshift-machine-config-operator:node-bootstrapper
  status:
    certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ4RENDQVdxZ0F3SUJBZ0lSQU9CTDVYbVRhMnA0N0FGRmg2T3lyS293Q2dZSUtvWkl6ajBFQXdJd0dqRVkKTUJZR0ExVUVBeE1QYTNWaVpTMWpjM0l0YzJsbmJtVnlNQjRYRFRJM01ERXdNekF4TXpZd01Gb1hEVEk0TURFdwpNekF4TXpZd01Gb3dWVEVWTUJNR0ExVUVDaE1NYzNsemRHVnRPbTV2WkdWek1Ud3dPZ1lEVlFRREV6TnplWE4wClpXMDZibTlrWlRwcGNDMHhNQzB3TFRBdE1UTXVkWE10ZDJWemRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXd3cKV1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVFlN1JBaTRPSEdBbFRlU0ZLbEgwTGZYU1BlSk9uZAp3RWR3TE1ZVXhQMEhtTkdURVdkUStuYlozbmovNzYrQlphVTZOTllBVnhKeWhib3IvcVhDQ011Qm8xWXdWREFPCkJnTlZIUThCQWY4RUJBTUNCNEF3RXdZRFZSMGxCQXd3Q2dZSUt3WUJCUVVIQXdJd0RBWURWUjBUQVFIL0JBSXcKQURBZkJnTlZIU01FR0RBV2dCVHFqcW85bE5FM0w5bUdZcFpOMmZTUnRiSjd2akFLQmdncWhrak9QUVFEQWdOSQpBREJGQWlCVDkyZ0ZuNHZFY3o0Y3lCUlgrTGY0eG1jcHhhaVBuekUxcndlVHA5dlAvZ0loQUlnS3VSMktEeDVQCnF1Qk1MWUtEZWlYdFp0RHJhTWlIeHBoYVRpZXlqWkp3Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
    conditions:
    - lastTransitionTime: "2027-01-03T01:41:00Z"
      lastUpdateTime: "2027-01-03T01:41:00Z"
      message: This CSR was approved by the Node CSR Approver (cluster-machine-approver)
      reason: NodeCSRApprove
      status: "True"
      type: Approved
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2027-01-03T01:40:42Z"
    generateName: csr-
    name: csr-nkqrx
    resourceVersion: "473"
    uid: 1a90b493-abc5-4ca1-862e-5929a913d6d0
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - JTI=70bfd9a1-681d-4e22-a5d2-49c0a5975634
    groups:
    - system:serviceaccounts
    - system:serviceaccounts:openshift-machine-config-operator
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkVUQ0J0d0lCQURCVk1SVXdFd1lEVlFRS0V3eHplWE4wWlcwNmJtOWtaWE14UERBNkJnTlZCQU1UTTNONQpjM1JsYlRwdWIyUmxPbWx3TFRFd0xUQXRNQzB4TUM1MWN5MTNaWE4wTFRJdVkyOXRjSFYwWlM1cGJuUmxjbTVoCmJEQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQTBJQUJDWWJZVVBaS3JqMWVXZmdZNE4ydU9zeGlUTkIKZ00rVkF6WmJoWjdzV0xiK2VDNytSZksyTGk3aXpTOW9XQkduSUhCVDlxazVWR1Vwd2ZBc2xveHk4ZnFnQURBSwpCZ2dxaGtqT1BRUURBZ05KQURCR0FpRUE0cjhhOEdmWlpnUDA0c1NyM3dXT2tkcXBOM09qWjhjbkNYM2J1dDYyCnlkRUNJUUN2VXAwM05hRTZnb2Z6Y1d0VUJOd28zckdJTm5NaGp6bnBOWnZPNkxGYmpnPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
    signerName: kubernetes.io/kube-apiserver-client-kubelet
    uid: 194e5b68-9e9c-45b1-814c-53f6c4e3588e
    usages:
    - digital signature
    - client auth
    username: system:serviceaccount:openshift-machine-config-operator:node-bootstrapper
  status:
    certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ4RENDQVdxZ0F3SUJBZ0lSQVBnZmtPOTh3RENOMUQ0czIwNnRGYVV3Q2dZSUtvWkl6ajBFQXdJd0dqRVkKTUJZR0ExVUVBeE1QYTNWaVpTMWpjM0l0YzJsbmJtVnlNQjRYRFRJM01ERXdNekF4TXpVME1sb1hEVEk0TURFdwpNekF4TXpVME1sb3dWVEVWTUJNR0ExVUVDaE1NYzNsemRHVnRPbTV2WkdWek1Ud3dPZ1lEVlFRREV6TnplWE4wClpXMDZibTlrWlRwcGNDMHhNQzB3TFRBdE1UQXVkWE10ZDJWemRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXd3cKV1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVFtRzJGRDJTcTQ5WGxuNEdPRGRyanJNWWt6UVlEUApsUU0yVzRXZTdGaTIvbmd1L2tYeXRpNHU0czB2YUZnUnB5QndVL2FwT1ZSbEtjSHdMSmFNY3ZINm8xWXdWREFPCkJnTlZIUThCQWY4RUJBTUNCNEF3RXdZRFZSMGxCQXd3Q2dZSUt3WUJCUVVIQXdJd0RBWURWUjBUQVFIL0JBSXcKQURBZkJnTlZIU01FR0RBV2dCVHFqcW85bE5FM0w5bUdZcFpOMmZTUnRiSjd2akFLQmdncWhrak9QUVFEQWdOSQpBREJGQWlFQSs2Z040L1pxU1puVXUybXNJMzBTVExZNTBhQkpiN0Evd005d055Rk1KQ2tDSUdnOHdKU3NFOVdPCkhTVVB5MWNtS3I5dE9VY29LRnJ3ZHZ3YVo1bFV4R0lOCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:42Z"
      lastUpdateTime: "2027-01-03T01:40:42Z"
      message: This CSR was approved during installation.
      reason: KubectlApprove
      status: "True"
      type: Approved
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2027-01-03T01:40:44Z"
    generateName: csr-
    name: csr-pfnz2
    resourceVersion: "600"
    uid: 1ac461d8-0bdc-4ae5-b999-7c2069676eee
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - X509SHA256=1e46d12b651391f19dd8e5f8750bdba682b8d449d8aa459f4cef93501707f6ff
    groups:
    - system:nodes
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQlhEQ0NBUUlDQVFBd1ZURVZNQk1HQTFVRUNoTU1jM2x6ZEdWdE9tNXZaR1Z6TVR3d09nWURWUVFERXpOegplWE4wWlcwNmJtOWtaVHBwY0MweE1DMHdMVEF0TVRFdWRYTXRkMlZ6ZEMweUxtTnZiWEIxZEdVdWFXNTBaWEp1CllXd3dXVEFUQmdjcWhrak9QUUlCQmdncWhrak9QUU1CQndOQ0FBUlduYkJlTmV2ek9ZMnpnK0JaeEc2ZFdRNHAKOGQ0V3Fyclg3bndaZzhvZm1wWktNbVJDZmZmOU5zSG5USDVSVXZ2WW5ITkFlSENma0NibXBwdStSZVVmb0VzdwpTUVlKS29aSWh2Y05BUWtPTVR3d09qQTRCZ05WSFJFRU1UQXZnaWRwY0MweE1DMHdMVEF0TVRFdWRYTXRkMlZ6CmRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXeUhCQW9BQUFzd0NnWUlLb1pJemowRUF3SURTQUF3UlFJaEFQWFoKazdoYzVrWWdBeWUydllvSStpQitCekpLYnBaYTI3Y3FPR2YveCtQWUFpQUZRdjVmekxXdWowUmZGNFh4ZHRJVgpZd0x0SmhtNjhKTlR2T2tPZ1dzb0FnPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
    username: system:node:ip-10-0-0-11.us-west-2.compute.internal
  status:
    certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUIvekNDQWFXZ0F3SUJBZ0lRZGxuQjU2M3NRamw1TE1WbHhMQlZ2akFLQmdncWhrak9QUVFEQWpBYU1SZ3cKRmdZRFZRUURFdzlyZFdKbExXTnpjaTF6YVdkdVpYSXdIaGNOTWpjd01UQXpNREV6TlRRMFdoY05Namd3TVRBegpNREV6TlRRMFdqQlZNUlV3RXdZRFZRUUtFd3h6ZVhOMFpXMDZibTlrWlhNeFBEQTZCZ05WQkFNVE0zTjVjM1JsCmJUcHViMlJsT21sd0xURXdMVEF0TUMweE1TNTFjeTEzWlhOMExUSXVZMjl0Y0hWMFpTNXBiblJsY201aGJEQloKTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEEwSUFCRmFkc0Y0MTYvTTVqYk9ENEZuRWJwMVpEaW54M2hhcQp1dGZ1ZkJtRHloK2Fsa295WkVKOTkvMDJ3ZWRNZmxGUys5aWNjMEI0Y0orUUp1YW1tNzVGNVIramdaRXdnWTR3CkRnWURWUjBQQVFIL0JBUURBZ2VBTUJNR0ExVWRKUVFNTUFvR0NDc0dBUVVGQndNQk1Bd0dBMVVkRXdFQi93UUMKTUFBd0h3WURWUjBqQkJnd0ZvQVU2bzZxUFpUUk55L1pobUtXVGRuMGtiV3llNzR3T0FZRFZSMFJCREV3TDRJbgphWEF0TVRBdE1DMHdMVEV4TG5WekxYZGxjM1F0TWk1amIyMXdkWFJsTG1sdWRHVnlibUZzaHdRS0FBQUxNQW9HCkNDcUdTTTQ5QkFNQ0EwZ0FNRVVDSURCR2wwclhETHZjVlFST000eDlrUUhxRE5EVDNvZjZoVzZLSUJlOG1tMzAKQWlFQXFTYXk1ZGFLbDlqTEFXWWdaZGRnMzM2bUJmenFxdEJQZEkrL3RlQ3k5Y2c9Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:44Z"
      lastUpdateTime: "2027-01-03T01:40:44Z"
      message: This CSR was approved during installation.
      reason: KubectlApprove
      status: "True"
      type: Approved
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2027-01-03T01:41:01Z"
    generateName: csr-
    name: csr-q74n7
    resourceVersion: "790"
    uid: 27e79a4d-c73f-4d9c-ab29-14cf9d144755
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - X509SHA256=2ab829877155ddc5f63a2840e75d9eec2786d52f5c62a2fbb51725c00179609a
    groups:
    - system:nodes
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQmxqQ0NBVHNDQVFBd1ZURVZNQk1HQTFVRUNoTU1jM2x6ZEdWdE9tNXZaR1Z6TVR3d09nWURWUVFERXpOegplWE4wWlcwNmJtOWtaVHBwY0MweE1DMHdMVEF0TVRNdWRYTXRkMlZ6ZEMweUxtTnZiWEIxZEdVdWFXNTBaWEp1CllXd3dXVEFUQmdjcWhrak9QUUlCQmdncWhrak9QUU1CQndOQ0FBUkJwNWFmSjY1Q0I0Z1FaK2dlOHRLazhmYUYKZHdTTHJyM3BhSVp6Y3FveGlldXM0MDdZZDFiUHoxRWtrYTY0T0RXQm1lamlsV1IxYWhlY3dFQ0JaNUtjb0lHRApNSUdBQmdrcWhraUc5dzBCQ1E0eGN6QnhNRzhHQTFVZEVRUm9NR2FDTDJWak1pMHlNRE10TUMweE1UTXRNUzUxCmN5MTNaWE4wTFRJdVkyOXRjSFYwWlM1aGJXRjZiMjVoZDNNdVkyOXRnaWRwY0MweE1DMHdMVEF0TVRNdWRYTXQKZDJWemRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXeUhCQW9BQUEySEJNc0FjUUV3Q2dZSUtvWkl6ajBFQXdJRApTUUF3UmdJaEFKOXJRTHh1YnNIWU1kT0RjcjJWejhqSmhvMEMyWGYzUTdEalk5YXVtTzNTQWlFQThHTElyYUNFCkMvUTI1eHpxWCsrcDRhcFJHSVVuVHRIUTJYTzVjY2c1ZVhzPQotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    signerName: kubernetes.io/kubelet-serving
    usages:
    - digital signature
    - server auth
    username: system:node:ip-10-0-0-13.us-west-2.compute.internal
  status: {}
- apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  metadata:
    creationTimestamp: "2027-01-03T01:40:42Z"
    generateName: csr-
    name: csr-scdj4
    resourceVersion: "472"
    uid: a0c4163a-f8f9-4c80-b42d-6735be6125cf
  spec:
    extra:
      authentication.kubernetes.io/credential-id:
      - JTI=70bfd9a1-681d-4e22-a5d2-49c0a5975634
    groups:
    - system:serviceaccounts
    - system:serviceaccounts:openshift-machine-config-operator
    - system:authenticated
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlJQkVUQ0J0d0lCQURCVk1SVXdFd1lEVlFRS0V3eHplWE4wWlcwNmJtOWtaWE14UERBNkJnTlZCQU1UTTNONQpjM1JsYlRwdWIyUmxPbWx3TFRFd0xUQXRNQzB4TWk1MWN5MTNaWE4wTFRJdVkyOXRjSFYwWlM1cGJuUmxjbTVoCmJEQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQTBJQUJKVXNuVHJ3bzl6SEE2RHF1Zml0OE05MjMvTDIKZTIxV25GaHB0VXVBS09PQStYZSs2SG5CcnlRT0JVMXlpSHVMUWpuaW55T2draHNRWnVVNkxZTmxzZ2FnQURBSwpCZ2dxaGtqT1BRUURBZ05KQURCR0FpRUF2VmQ4T0w2dktJbkpjVVpmRWlINWo2SVBIOG9DZTFvZVY5aVRkUzFiCnhOTUNJUURDZmh4TURpbDcwdk1uM0xqZWxnaC80RUpmcTlaUzFvaURLNHFCTU41VGlRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
    signerName: kubernetes.io/kube-apiserver-client-kubelet
    uid: 194e5b68-9e9c-45b1-814c-53f6c4e3588e
    usages:
    - digital signature
    - client auth
    username: system:serviceaccount:openshift-machine-config-operator:node-bootstrapper
  status:
    certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ4RENDQVdxZ0F3SUJBZ0lSQUpoczk2c20rd3NVZkZZa1hUS0VLanN3Q2dZSUtvWkl6ajBFQXdJd0dqRVkKTUJZR0ExVUVBeE1QYTNWaVpTMWpjM0l0YzJsbmJtVnlNQjRYRFRJM01ERXdNekF4TXpVME1sb1hEVEk0TURFdwpNekF4TXpVME1sb3dWVEVWTUJNR0ExVUVDaE1NYzNsemRHVnRPbTV2WkdWek1Ud3dPZ1lEVlFRREV6TnplWE4wClpXMDZibTlrWlRwcGNDMHhNQzB3TFRBdE1USXVkWE10ZDJWemRDMHlMbU52YlhCMWRHVXVhVzUwWlhKdVlXd3cKV1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVNWTEowNjhLUGN4d09nNnJuNHJmRFBkdC95OW50dApWcHhZYWJWTGdDampnUGwzdnVoNXdhOGtEZ1ZOY29oN2kwSTU0cDhqb0pJYkVHYmxPaTJEWmJJR28xWXdWREFPCkJnTlZIUThCQWY4RUJBTUNCNEF3RXdZRFZSMGxCQXd3Q2dZSUt3WUJCUVVIQXdJd0RBWURWUjBUQVFIL0JBSXcKQURBZkJnTlZIU01FR0RBV2dCVHFqcW85bE5FM0w5bUdZcFpOMmZTUnRiSjd2akFLQmdncWhrak9QUVFEQWdOSQpBREJGQWlCNVVxNnI3WnpCVTVyQUV2UnR4cTViVzV1V0gvT0RHREZzMFA0VjNTZE5vZ0loQUpJWjdQNlNJT20rCnJIaGNPQzJzdkFMS2hwbmQwY2s5aDNleHdTNm1lUjZMCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:42Z"
      lastUpdateTime: "2027-01-03T01:40:42Z"
      message: This CSR was approved during installation.
      reason: KubectlApprove
      status: "True"
      type: Approved
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    creationTimestamp: "2027-01-03T01:40:33Z"
    generation: 2
    labels:
      machineconfiguration.openshift.io/mco-built-in: ""
      pools.operator.machineconfiguration.openshift.io/master: ""
    name: master
    resourceVersion: "728"
    uid: 6134e9ee-6202-41b4-91f7-59d0f9e4bdc3
  spec:
    configuration:
      name: rendered-master-a99d795acd7292714d3dd528498b30bc
      source:
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        name: 00-master
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        name: 01-master-kubelet
    machineConfigSelector:
      matchLabels:
        machineconfiguration.openshift.io/role: master
    nodeSelector:
      matchLabels:
        node-role.kubernetes.io/master: ""
    paused: false
  status:
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:34Z"
      message: ""
      reason: ""
      status: "False"
      type: RenderDegraded
    - lastTransitionTime: "2027-01-03T01:40:49Z"
      message: All nodes are updated with MachineConfig rendered-master-a99d795acd7292714d3dd528498b30bc
      reason: ""
      status: "True"
      type: Updated
    - lastTransitionTime: "2027-01-03T01:40:49Z"
      message: ""
      reason: ""
      status: "False"
      type: Updating
    - lastTransitionTime: "2027-01-03T01:40:39Z"
      message: ""
      reason: ""
      status: "False"
      type: NodeDegraded
    - lastTransitionTime: "2027-01-03T01:40:39Z"
      message: ""
      reason: ""
      status: "False"
      type: Degraded
    configuration:
      name: rendered-master-a99d795acd7292714d3dd528498b30bc
      source:
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        name: 00-master
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        name: 01-master-kubelet
    degradedMachineCount: 0
    machineCount: 1
    observedGeneration: 2
    readyMachineCount: 1
    unavailableMachineCount: 0
    updatedMachineCount: 1
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    creationTimestamp: "2027-01-03T01:40:33Z"
    generation: 2
    labels:
      machineconfiguration.openshift.io/mco-built-in: ""
      pools.operator.machineconfiguration.openshift.io/worker: ""
    name: worker
    resourceVersion: "845"
    uid: 0ebaf4d4-022c-4c4a-9d2d-8fcda88f0956
  spec:
    configuration:
      name: rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      source:
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        name: 00-worker
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        name: 01-worker-kubelet
    machineConfigSelector:
      matchLabels:
        machineconfiguration.openshift.io/role: worker
    nodeSelector:
      matchLabels:
        node-role.kubernetes.io/worker: ""
    paused: false
  status:
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:34Z"
      message: ""
      reason: ""
      status: "False"
      type: RenderDegraded
    - lastTransitionTime: "2027-01-03T01:41:06Z"
      message: All nodes are updated with MachineConfig rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      reason: ""
      status: "True"
      type: Updated
    - lastTransitionTime: "2027-01-03T01:41:06Z"
      message: ""
      reason: ""
      status: "False"
      type: Updating
    - lastTransitionTime: "2027-01-03T01:40:39Z"
      message: ""
      reason: ""
      status: "False"
      type: NodeDegraded
    - lastTransitionTime: "2027-01-03T01:40:39Z"
      message: ""
      reason: ""
      status: "False"
      type: Degraded
    configuration:
      name: rendered-worker-0c49ae0c6f3bb98865978f06f8c994d8
      source:
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        name: 00-worker
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: MachineConfig
        name: 01-worker-kubelet
    degradedMachineCount: 0
    machineCount: 3
    observedGeneration: 2
    readyMachineCount: 3
    unavailableMachineCount: 0
    updatedMachineCount: 3
- apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata:
    annotations:
      machine.openshift.io/instance-state: running
    creationTimestamp: "2027-01-03T01:40:36Z"
    finalizers:
    - machine.machine.openshift.io
    generation: 2
    labels:
      machine.openshift.io/cluster-api-cluster: lab-6xhgv
      machine.openshift.io/cluster-api-machine-role: master
      machine.openshift.io/cluster-api-machine-type: master
      machine.openshift.io/instance-type: m6i.xlarge
      machine.openshift.io/region: us-west-2
      machine.openshift.io/zone: us-west-2a
    name: lab-6xhgv-master-0
    namespace: openshift-machine-api
    resourceVersion: "587"
    uid: fa0baaf5-e953-4eb6-8627-8452861b96c0
  spec:
    lifecycleHooks: {}
    metadata: {}
    providerID: aws:///us-west-2a/i-066b0118038684f32
    providerSpec:
      value:
        ami:
          id: ami-0c0ffee0c0ffee001
        apiVersion: machine.openshift.io/v1beta1
        blockDevices:
        - ebs:
            encrypted: true
            kmsKey: {}
            volumeSize: 120
            volumeType: gp3
        capacityReservationId: ""
        credentialsSecret:
          name: aws-cloud-credentials
        deviceIndex: 0
        iamInstanceProfile:
          id: lab-6xhgv-master-profile
        instanceType: m6i.xlarge
        kind: AWSMachineProviderConfig
        metadata: {}
        metadataServiceOptions: {}
        placement:
          availabilityZone: us-west-2a
          region: us-west-2
        securityGroups:
        - filters:
          - name: tag:Name
            values:
            - lab-6xhgv-node
        - filters:
          - name: tag:Name
            values:
            - lab-6xhgv-lb
        subnet:
          filters:
          - name: tag:Name
            values:
            - lab-6xhgv-subnet-private-us-west-2a
        tags:
        - name: kubernetes.io/cluster/lab-6xhgv
          value: owned
        userDataSecret:
          name: master-user-data
  status:
    addresses:
    - address: 10.0.0.10
      type: InternalIP
    - address: ip-10-0-0-10.us-west-2.compute.internal
      type: InternalDNS
    - address: ip-10-0-0-10.us-west-2.compute.internal
      type: Hostname
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:36Z"
      status: "True"
      type: Drainable
    - lastTransitionTime: "2027-01-03T01:40:37Z"
      status: "True"
      type: InstanceExists
    - lastTransitionTime: "2027-01-03T01:40:36Z"
      status: "True"
      type: Terminable
    lastUpdated: "2027-01-03T01:40:44Z"
    nodeRef:
      kind: Node
      name: ip-10-0-0-10.us-west-2.compute.internal
      uid: d3b34370-7848-487e-ae61-354da6b14eb4
    phase: Running
    providerStatus:
      conditions:
      - lastTransitionTime: "2027-01-03T01:40:36Z"
        message: Machine successfully created
        reason: MachineCreationSucceeded
        status: "True"
        type: MachineCreation
      instanceId: i-066b0118038684f32
      instanceState: running
- apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata:
    annotations:
      machine.openshift.io/instance-state: running
    creationTimestamp: "2027-01-03T01:40:58Z"
    finalizers:
    - machine.machine.openshift.io
    generateName: lab-6xhgv-worker-us-west-2a-
    generation: 2
    labels:
      machine.openshift.io/cluster-api-cluster: lab-6xhgv
      machine.openshift.io/cluster-api-machine-role: worker
      machine.openshift.io/cluster-api-machine-type: worker
      machine.openshift.io/cluster-api-machineset: lab-6xhgv-worker-us-west-2a
      machine.openshift.io/instance-type: m6i.xlarge
      machine.openshift.io/region: us-west-2
      machine.openshift.io/zone: us-west-2a
    name: lab-6xhgv-worker-us-west-2a-8zf8w
    namespace: openshift-machine-api
    ownerReferences:
    - apiVersion: machine.openshift.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: lab-6xhgv-worker-us-west-2a
      uid: 82eed14f-99cc-4315-b400-37c1ecb61e75
    resourceVersion: "798"
    uid: abe65991-37ca-4563-9adf-d9412cc7f1e0
  spec:
    lifecycleHooks: {}
    metadata: {}
    providerID: aws:///us-west-2a/i-039cd3613f049466b
    providerSpec:
      value:
        ami:
          id: ami-0c0ffee0c0ffee001
        apiVersion: machine.openshift.io/v1beta1
        blockDevices:
        - ebs:
            encrypted: true
            kmsKey: {}
            volumeSize: 120
            volumeType: gp3
        capacityReservationId: ""
        credentialsSecret:
          name: aws-cloud-credentials
        deviceIndex: 0
        iamInstanceProfile:
          id: lab-6xhgv-worker-profile
        instanceType: m6i.xlarge
        kind: AWSMachineProviderConfig
        metadata: {}
        metadataServiceOptions: {}
        placement:
          availabilityZone: us-west-2a
          region: us-west-2
        publicIp: true
        securityGroups:
        - filters:
          - name: tag:Name
            values:
            - lab-6xhgv-node
        - filters:
          - name: tag:Name
            values:
            - lab-6xhgv-lb
        subnet:
          filters:
          - name: tag:Name
            values:
            - lab-6xhgv-subnet-private-us-west-2a
        tags:
        - name: kubernetes.io/cluster/lab-6xhgv
          value: owned
        userDataSecret:
          name: worker-user-data
  status:
    addresses:
    - address: 10.0.0.13
      type: InternalIP
    - address: 203.0.113.1
      type: ExternalIP
    - address: ip-10-0-0-13.us-west-2.compute.internal
      type: InternalDNS
    - address: ip-10-0-0-13.us-west-2.compute.internal
      type: Hostname
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:58Z"
      status: "True"
      type: Drainable
    - lastTransitionTime: "2027-01-03T01:40:59Z"
      status: "True"
      type: InstanceExists
    - lastTransitionTime: "2027-01-03T01:40:58Z"
      status: "True"
      type: Terminable
    lastUpdated: "2027-01-03T01:41:01Z"
    nodeRef:
      kind: Node
      name: ip-10-0-0-13.us-west-2.compute.internal
      uid: 9afadd28-6b71-48ac-9036-222442053480
    phase: Running
    providerStatus:
      conditions:
      - lastTransitionTime: "2027-01-03T01:40:58Z"
        message: Machine successfully created
        reason: MachineCreationSucceeded
        status: "True"
        type: MachineCreation
      instanceId: i-039cd3613f049466b
      instanceState: running
- apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata:
    annotations:
      machine.openshift.io/instance-state: running
    creationTimestamp: "2027-01-03T01:40:36Z"
    finalizers:
    - machine.machine.openshift.io
    generateName: lab-6xhgv-worker-us-west-2a-
    generation: 2
    labels:
      machine.openshift.io/cluster-api-cluster: lab-6xhgv
      machine.openshift.io/cluster-api-machine-role: worker
      machine.openshift.io/cluster-api-machine-type: worker
      machine.openshift.io/cluster-api-machineset: lab-6xhgv-worker-us-west-2a
      machine.openshift.io/instance-type: m6i.xlarge
      machine.openshift.io/region: us-west-2
      machine.openshift.io/zone: us-west-2a
    name: lab-6xhgv-worker-us-west-2a-fvv79
    namespace: openshift-machine-api
    ownerReferences:
    - apiVersion: machine.openshift.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: lab-6xhgv-worker-us-west-2a
      uid: 82eed14f-99cc-4315-b400-37c1ecb61e75
    resourceVersion: "611"
    uid: 886f443d-df3c-4ee9-8a1a-5b7c6817cee0
  spec:
    lifecycleHooks: {}
    metadata: {}
    providerID: aws:///us-west-2a/i-0fe723608f823403b
    providerSpec:
      value:
        ami:
          id: ami-0c0ffee0c0ffee001
        apiVersion: machine.openshift.io/v1beta1
        blockDevices:
        - ebs:
            encrypted: true
            kmsKey: {}
            volumeSize: 120
            volumeType: gp3
        capacityReservationId: ""
        credentialsSecret:
          name: aws-cloud-credentials
        deviceIndex: 0
        iamInstanceProfile:
          id: lab-6xhgv-worker-profile
        instanceType: m6i.xlarge
        kind: AWSMachineProviderConfig
        metadata: {}
        metadataServiceOptions: {}
        placement:
          availabilityZone: us-west-2a
          region: us-west-2
        securityGroups:
        - filters:
          - name: tag:Name
            values:
            - lab-6xhgv-node
        - filters:
          - name: tag:Name
            values:
            - lab-6xhgv-lb
        subnet:
          filters:
          - name: tag:Name
            values:
            - lab-6xhgv-subnet-private-us-west-2a
        tags:
        - name: kubernetes.io/cluster/lab-6xhgv
          value: owned
        userDataSecret:
          name: worker-user-data
  status:
    addresses:
    - address: 10.0.0.11
      type: InternalIP
    - address: ip-10-0-0-11.us-west-2.compute.internal
      type: InternalDNS
    - address: ip-10-0-0-11.us-west-2.compute.internal
      type: Hostname
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:36Z"
      status: "True"
      type: Drainable
    - lastTransitionTime: "2027-01-03T01:40:37Z"
      status: "True"
      type: InstanceExists
    - lastTransitionTime: "2027-01-03T01:40:36Z"
      status: "True"
      type: Terminable
    lastUpdated: "2027-01-03T01:40:44Z"
    nodeRef:
      kind: Node
      name: ip-10-0-0-11.us-west-2.compute.internal
      uid: 872e1a3f-5dac-47a8-9ee2-bbc64544040f
    phase: Running
    providerStatus:
      conditions:
      - lastTransitionTime: "2027-01-03T01:40:36Z"
        message: Machine successfully created
        reason: MachineCreationSucceeded
        status: "True"
        type: MachineCreation
      instanceId: i-0fe723608f823403b
      instanceState: running
- apiVersion: machine.openshift.io/v1beta1
  kind: Machine
  metadata:
    annotations:
      machine.openshift.io/instance-state: running
    creationTimestamp: "2027-01-03T01:40:36Z"
    finalizers:
    - machine.machine.openshift.io
    generateName: lab-6xhgv-worker-us-west-2b-
    generation: 2
    labels:
      machine.openshift.io/cluster-api-cluster: lab-6xhgv
      machine.openshift.io/cluster-api-machine-role: worker
      machine.openshift.io/cluster-api-machine-type: worker
      machine.openshift.io/cluster-api-machineset: lab-6xhgv-worker-us-west-2b
      machine.openshift.io/instance-type: m6i.xlarge
      machine.openshift.io/region: us-west-2
      machine.openshift.io/zone: us-west-2b
    name: lab-6xhgv-worker-us-west-2b-pmkx5
    namespace: openshift-machine-api
    ownerReferences:
    - apiVersion: machine.openshift.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: lab-6xhgv-worker-us-west-2b
      uid: 817f15d1-ca15-4f94-a5ac-8e73cba50da7
    resourceVersion: "615"
    uid: ab56b6df-dba3-4478-b048-da9537655c98
  spec:
    lifecycleHooks: {}
    metadata: {}
    providerID: aws:///us-west-2b/i-0a4d463bc8f9a4e08
    providerSpec:
      value:
        ami:
          id: ami-0c0ffee0c0ffee001
        apiVersion: machine.openshift.io/v1beta1
        blockDevices:
        - ebs:
            encrypted: true
            kmsKey: {}
            volumeSize: 120
            volumeType: gp3
        capacityReservationId: ""
        credentialsSecret:
          name: aws-cloud-credentials
        deviceIndex: 0
        iamInstanceProfile:
          id: lab-6xhgv-worker-profile
        instanceType: m6i.xlarge
        kind: AWSMachineProviderConfig
        metadata: {}
        metadataServiceOptions: {}
        placement:
          availabilityZone: us-west-2b
          region: us-west-2
        securityGroups:
        - filters:
          - name: tag:Name
            values:
            - lab-6xhgv-node
        - filters:
          - name: tag:Name
            values:
            - lab-6xhgv-lb
        subnet:
          filters:
          - name: tag:Name
            values:
            - lab-6xhgv-subnet-private-us-west-2b
        tags:
        - name: kubernetes.io/cluster/lab-6xhgv
          value: owned
        userDataSecret:
          name: worker-user-data
  status:
    addresses:
    - address: 10.0.0.12
      type: InternalIP
    - address: ip-10-0-0-12.us-west-2.compute.internal
      type: InternalDNS
    - address: ip-10-0-0-12.us-west-2.compute.internal
      type: Hostname
    conditions:
    - lastTransitionTime: "2027-01-03T01:40:36Z"
      status: "True"
      type: Drainable
    - lastTransitionTime: "2027-01-03T01:40:38Z"
      status: "True"
      type: InstanceExists
    - lastTransitionTime: "2027-01-03T01:40:36Z"
      status: "True"
      type: Terminable
    lastUpdated: "2027-01-03T01:40:45Z"
    nodeRef:
      kind: Node
      name: ip-10-0-0-12.us-west-2.compute.internal
      uid: 12789879-a6d8-4011-bd8d-966437bad2a2
    phase: Running
    providerStatus:
      conditions:
      - lastTransitionTime: "2027-01-03T01:40:36Z"
        message: Machine successfully created
        reason: MachineCreationSucceeded
        status: "True"
        type: MachineCreation
      instanceId: i-0a4d463bc8f9a4e08
      instanceState: running
- apiVersion: machine.openshift.io/v1beta1
  kind: MachineSet
  metadata:
    annotations:
      machine.openshift.io/memoryMb: "16384"
      machine.openshift.io/vCPU: "4"
    creationTimestamp: "2027-01-03T01:40:36Z"
    generation: 2
    labels:
      machine.openshift.io/cluster-api-cluster: lab-6xhgv
    name: lab-6xhgv-worker-us-west-2a
    namespace: openshift-machine-api
    resourceVersion: "799"
    uid: 82eed14f-99cc-4315-b400-37c1ecb61e75
  spec:
    replicas: 2
    selector:
      matchLabels:
        machine.openshift.io/cluster-api-cluster: lab-6xhgv
        machine.openshift.io/cluster-api-machineset: lab-6xhgv-worker-us-west-2a
    template:
      metadata:
        labels:
          machine.openshift.io/cluster-api-cluster: lab-6xhgv
          machine.openshift.io/cluster-api-machine-role: worker
          machine.openshift.io/cluster-api-machine-type: worker
          machine.openshift.io/cluster-api-machineset: lab-6xhgv-worker-us-west-2a
      spec:
        lifecycleHooks: {}
        metadata: {}
        providerSpec:
          value:
            ami:
              id: ami-0c0ffee0c0ffee001
            apiVersion: machine.openshift.io/v1beta1
            blockDevices:
            - ebs:
                encrypted: true
                kmsKey: {}
                volumeSize: 120
                volumeType: gp3
            capacityReservationId: ""
            credentialsSecret:
              name: aws-cloud-credentials
            deviceIndex: 0
            iamInstanceProfile:
              id: lab-6xhgv-worker-profile
            instanceType: m6i.xlarge
            kind: AWSMachineProviderConfig
            metadata: {}
            metadataServiceOptions: {}
            placement:
              availabilityZone: us-west-2a
              region: us-west-2
            publicIp: true
            securityGroups:
            - filters:
              - name: tag:Name
                values:
                - lab-6xhgv-node
            - filters:
              - name: tag:Name
                values:
                - lab-6xhgv-lb
            subnet:
              filters:
              - name: tag:Name
                values:
                - lab-6xhgv-subnet-private-us-west-2a
            tags:
            - name: kubernetes.io/cluster/lab-6xhgv
              value: owned
            userDataSecret:
              name: worker-user-data
  status:
    availableReplicas: 2
    fullyLabeledReplicas: 2
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
- apiVersion: machine.openshift.io/v1beta1
  kind: MachineSet
  metadata:
    annotations:
      machine.openshift.io/memoryMb: "16384"
      machine.openshift.io/vCPU: "4"
    creationTimestamp: "2027-01-03T01:40:36Z"
    generation: 1
    labels:
      machine.openshift.io/cluster-api-cluster: lab-6xhgv
    name: lab-6xhgv-worker-us-west-2b
    namespace: openshift-machine-api
    resourceVersion: "617"
    uid: 817f15d1-ca15-4f94-a5ac-8e73cba50da7
  spec:
    replicas: 1
    selector:
      matchLabels:
        machine.openshift.io/cluster-api-cluster: lab-6xhgv
        machine.openshift.io/cluster-api-machineset: lab-6xhgv-worker-us-west-2b
    template:
      metadata:
        labels:
          machine.openshift.io/cluster-api-cluster: lab-6xhgv
          machine.openshift.io/cluster-api-machine-role: worker
          machine.openshift.io/cluster-api-machine-type: worker
          machine.openshift.io/cluster-api-machineset: lab-6xhgv-worker-us-west-2b
      spec:
        lifecycleHooks: {}
        metadata: {}
        providerSpec:
          value:
            ami:
              id: ami-0c0ffee0c0ffee001
            apiVersion: machine.openshift.io/v1beta1
            blockDevices:
            - ebs:
                encrypted: true
                kmsKey: {}
                volumeSize: 120
                volumeType: gp3
            capacityReservationId: ""
            credentialsSecret:
              name: aws-cloud-credentials
            deviceIndex: 0
            iamInstanceProfile:
              id: lab-6xhgv-worker-profile
            instanceType: m6i.xlarge
            kind: AWSMachineProviderConfig
            metadata: {}
            metadataServiceOptions: {}
            placement:
              availabilityZone: us-west-2b
              region: us-west-2
            securityGroups:
            - filters:
              - name: tag:Name
                values:
                - lab-6xhgv-node
            - filters:
              - name: tag:Name
                values:
                - lab-6xhgv-lb
            subnet:
              filters:
              - name: tag:Name
                values:
                - lab-6xhgv-subnet-private-us-west-2b
            tags:
            - name: kubernetes.io/cluster/lab-6xhgv
              value: owned
            userDataSecret:
              name: worker-user-data
  status:
    availableReplicas: 1
    fullyLabeledReplicas: 1
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
kind: List
metadata:
  resourceVersion: ""
