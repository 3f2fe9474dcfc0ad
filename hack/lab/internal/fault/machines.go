package fault

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// Awkward conditions in which a cluster is healthy all the same.
const (
	NameHasTrailingDot = "name-has-trailing-dot"
	NameInUpperCase    = "name-in-upper-case"
	AddressesComeLate  = "addresses-come-late"
)

// The faults of the approver. Where one needs an awkward condition, it brings that with it.
const (
	ApproverMindsTrailingDot     = "approver-minds-trailing-dot"
	ApproverMindsCase            = "approver-minds-case"
	ApproverWantsKeyEncipherment = "approver-wants-key-encipherment"
	ApproverWindowTooShort       = "approver-window-too-short"
	ApproverGivesUpBeforeLink    = "approver-gives-up-before-link"
	ApproverGivesUpOnAddresses   = "approver-gives-up-on-addresses"
)

// The faults of the Machine API's controllers.
const (
	LinkNeverForms               = "link-never-forms"
	LinkDropsTaints              = "link-drops-taints"
	LinkReplacesTaints           = "link-replaces-taints"
	FinalizerPinsNode            = "finalizer-pins-node"
	DrainSkipped                 = "drain-skipped"
	DrainIgnoresHook             = "drain-ignores-hook"
	DrainIgnoresBudget           = "drain-ignores-budget"
	DrainWaitsForDeadKubelet     = "drain-waits-for-dead-kubelet"
	ScaleDownIgnoresAnnotation   = "scale-down-ignores-annotation"
	ScaleDownIgnoresJoin         = "scale-down-ignores-join"
	HealthCheckIgnoresConditions = "health-check-ignores-conditions"
	HealthCheckLosesNodes        = "health-check-loses-nodes"
	HealthCheckIgnoresLimit      = "health-check-ignores-limit"
	TerminateIgnoresHook         = "terminate-ignores-hook"
)

// The faults of actuators and providers.
const (
	MissingNodeBlocksDeletion = "missing-node-blocks-deletion"
	PermanentErrorRetried     = "permanent-error-retried"
	TerminatedInstanceExists  = "terminated-instance-exists"
	LaggingReadLaunchesTwice  = "lagging-read-launches-twice"
	EmptyDHCPDomain           = "empty-dhcp-domain"
	ToolsOmitHostname         = "tools-omit-hostname"
)

// PinningFinalizer is what FinalizerPinsNode leaves on a Node.
const PinningFinalizer = "lab.invalid/uninstalled-operator"

var (
	onlyAWS       = []string{"aws"}
	withMachines  = []string{"aws", "azure", "vsphere", "baremetal"}
	withInstances = []string{"aws", "azure", "vsphere"}
)

func onAWS(scenario, stage string) []Proof { return []Proof{on("aws", scenario, stage, Newcomer)} }

// awkwardConditions have no proofs, because every scenario must pass under them.
func awkwardConditions() []Fault {
	return []Fault{{
		Name:  NameHasTrailingDot,
		Cause: "healthy: a Machine's names end in a dot",
		Grade: Modelled, Only: onlyAWS,
	}, {
		Name:  NameInUpperCase,
		Cause: "healthy: a Machine's names are in upper case",
		Grade: Modelled, Only: onlyAWS,
	}, {
		Name:  AddressesComeLate,
		Cause: "healthy: a Machine lists no IP address until after its kubelet has asked for a serving certificate",
		Grade: Modelled, Only: onlyAWS,
	}}
}

func joinFaults() []Fault {
	return []Fault{{
		Name:  ApproverMindsTrailingDot,
		Cause: "a Machine's names end in a dot, and the approver compares them with it",
		Grade: Modelled, Bugs: []string{"OCPBUGS-45306"}, Only: onlyAWS,
		Proofs: onAWS("machineset-scale", "client-csr"),
	}, {
		Name:  ApproverMindsCase,
		Cause: "a Machine's names are in upper case, and the approver compares them by case",
		Grade: Modelled, Bugs: []string{"OCPBUGS-36871"}, Only: onlyAWS,
		Proofs: onAWS("machineset-scale", "client-csr"),
	}, {
		Name:  ApproverWantsKeyEncipherment,
		Cause: "the approver demands a key usage that kubelets no longer ask for",
		Grade: Modelled, Bugs: []string{"OCPBUGS-11225"}, Only: withMachines,
		Proofs: onAWS("machineset-scale", "client-csr"),
	}, {
		Name:  ApproverWindowTooShort,
		Cause: "the approver's window, which opens with the Machine's creation, is shorter than a boot",
		Grade: Modelled, Bugs: []string{"openshift/cluster-machine-approver#36"}, Only: withMachines,
		Proofs: onAWS("machineset-scale", "client-csr"),
	}, {
		Name:  ApproverGivesUpBeforeLink,
		Cause: "the serving CSR comes before the Machine's nodeRef, and the approver does not try again",
		Grade: Modelled, Carrier: builtInMachineAPI,
		Bugs: []string{"1952282", "openshift/cluster-machine-approver#40"}, Only: withInstances,
		Proofs: onAWS("machineset-scale", "serving-csr"),
	}, {
		Name:  ApproverGivesUpOnAddresses,
		Cause: "the serving CSR comes before the Machine's IP addresses, and the approver takes that for a mismatch for good",
		Grade: Modelled, Bugs: []string{"OCPBUGS-121194"}, Only: onlyAWS,
		Proofs: onAWS("machineset-scale", "serving-csr"),
	}, {
		Name:  EmptyDHCPDomain,
		Cause: "a new instance has a short name and its kubelet no provider ID, so the cloud provider cannot find it",
		Grade: Real, Carrier: either(component.CloudController), Origin: around(upstream.AWSCloudController.Name()),
		Bugs: []string{"2084450", "kubernetes/cloud-provider-aws#384"}, Only: onlyAWS,
		Proofs: onBoth(component.CloudController, on("aws", "machineset-scale", "cloud-provider", Newcomer)),
	}, {
		Name:  ToolsOmitHostname,
		Cause: "a new VM's tools have not reported its host name, and the cloud provider takes it for missing",
		Grade: Real, Carrier: either(component.CloudController), Origin: around(upstream.VSphereCloudController.Name()),
		Bugs: []string{"kubernetes/cloud-provider-vsphere#381"}, Only: []string{"vsphere", "vsphere-upi"},
		Proofs: onBoth(component.CloudController, on("vsphere", "machineset-scale", "cloud-provider", Newcomer)),
	}, {
		Name:  LinkNeverForms,
		Cause: "the nodelink controller does not see new Nodes",
		Grade: Modelled, Carrier: builtInMachineAPI, Only: withMachines,
		Proofs: onAWS("machineset-scale", "machine-link"),
	}, {
		Name:  LinkDropsTaints,
		Cause: "the nodelink controller does not copy a Machine's taints",
		Grade: Modelled, Carrier: builtInMachineAPI, Only: withMachines,
		Proofs: onAWS("machine-metadata", "machine-link"),
	}, {
		Name:  LinkReplacesTaints,
		Cause: "the nodelink controller puts a Machine's taints in place of those that were set on its Node",
		Grade: Modelled, Carrier: builtInMachineAPI, Only: withMachines,
		Proofs: onAWS("machine-metadata", "machine-link"),
	}}
}

func deletionFaults() []Fault {
	return []Fault{{
		Name:  FinalizerPinsNode,
		Cause: "new Nodes get a finalizer that nothing removes",
		Grade: Real, Carrier: builtInMachineAPI, Origin: around("kube-apiserver"), Only: withMachines,
		Proofs:  onAWS("machineset-scale", "removed"),
		OnClear: unpinNodes,
	}, {
		Name:  DrainSkipped,
		Cause: "the drain controller takes every Machine for one that is excluded from draining",
		Grade: Modelled, Carrier: builtInMachineAPI, Only: withMachines,
		Proofs: onAWS("machine-replace", "drain"),
	}, {
		Name:  DrainIgnoresHook,
		Cause: "the drain controller does not see pre-drain hooks",
		Grade: Modelled, Carrier: builtInMachineAPI, Only: withMachines,
		Proofs: onAWS("drain-respects-budget", "drain"),
	}, {
		Name:  DrainIgnoresBudget,
		Cause: "the drain controller does not find the eviction API, and deletes pods instead",
		Grade: Modelled, Carrier: builtInMachineAPI, Only: withMachines,
		Proofs: onAWS("drain-respects-budget", "drain"),
	}, {
		Name:  DrainWaitsForDeadKubelet,
		Cause: "the drain controller treats an unreachable node like any other, and waits for its pods to end",
		Grade: Modelled, Carrier: builtInMachineAPI, Bugs: []string{"1733474"}, Only: withMachines,
		Proofs: onAWS("machine-delete-lost-node", "drain"),
	}, {
		Name:  MissingNodeBlocksDeletion,
		Cause: "the vSphere actuator takes a missing Node for an error",
		Grade: Modelled, Carrier: builtInMachineAPI, Bugs: []string{"1977369"}, Only: []string{"vsphere"},
		Proofs: []Proof{on("vsphere", "machine-delete-lost-node", "removed", Newcomer)},
	}, {
		Name:  ScaleDownIgnoresAnnotation,
		Cause: "the MachineSet controller lets age outweigh the delete annotation",
		Grade: Modelled, Carrier: builtInMachineAPI, Bugs: []string{"OCPBUGS-42388"}, Only: withMachines,
		Proofs: onAWS("scale-down-victim", "removed"),
	}, {
		// The failure names the Machine that should have gone, which has no Node.
		Name:  ScaleDownIgnoresJoin,
		Cause: "the default delete policy goes by age, whether or not a Machine has joined",
		Grade: Modelled, Carrier: builtInMachineAPI, Bugs: []string{"1903733"}, Only: withMachines,
		Proofs: []Proof{{Platform: "aws", Scenario: "scale-down-victim", Stage: "removed"}},
	}, {
		Name:  HealthCheckIgnoresConditions,
		Cause: "the health-check controller does not see a Node's conditions",
		Grade: Modelled, Carrier: builtInMachineAPI, Only: withMachines,
		Proofs: slices.Concat(onAWS("health-check-remediation", "removed"), onAWS("spot-interruption", "removed")),
	}, {
		Name:  HealthCheckLosesNodes,
		Cause: "the health-check controller cannot find Nodes, and so remediates healthy Machines",
		Grade: Modelled, Carrier: builtInMachineAPI, Only: withMachines,
		Proofs: onAWS("health-check-remediation", "removed"),
	}}
}

func phaseFaults() []Fault {
	return []Fault{{
		// The failure names a Machine that never had a host.
		Name:  PermanentErrorRetried,
		Cause: "the actuator reports an invalid provider spec as an error worth retrying",
		Grade: Modelled, Carrier: builtInMachineAPI,
		Bugs: []string{"1833256", "openshift/installer#3824", "OCPBUGS-1871"}, Only: withInstances,
		Proofs: []Proof{{Platform: "aws", Scenario: "invalid-provider-spec", Stage: "instance"}},
	}, {
		Name:  TerminatedInstanceExists,
		Cause: "the AWS actuator counts a terminated instance as existing",
		Grade: Modelled, Bugs: []string{"OCPBUGS-15255"}, Only: onlyAWS,
		Proofs: onAWS("instance-terminated", "instance"),
	}, {
		Name:  LaggingReadLaunchesTwice,
		Cause: "EC2's reads lag, so the AWS actuator launches a second instance and knows only that one",
		Grade: Modelled, Bugs: []string{"2025767"}, Only: onlyAWS,
		Proofs: onAWS("machine-replace", "removed"),
	}}
}

func machineFaults() []Fault {
	return slices.Concat(joinFaults(), deletionFaults(), phaseFaults(), machineAPIReverts(), variantFaults(),
		awkwardConditions(), differences(), interruptionFaults())
}

func unpinNodes(ctx context.Context, lab Lab) error {
	var nodes corev1.NodeList
	err := lab.Client.List(ctx, &nodes)
	for _, node := range nodes.Items {
		before := node.DeepCopy()
		if controllerutil.RemoveFinalizer(&node, PinningFinalizer) {
			err = errors.Join(err, client.IgnoreNotFound(lab.Client.Patch(ctx, &node, client.MergeFrom(before))))
		}
	}
	return err
}
