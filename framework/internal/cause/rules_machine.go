package cause

import (
	"github.com/nodelife/nodelife/framework/internal/logline"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

var (
	notInCloud = match(`does not exist in the cloud provider|no longer present in cloud provider|` +
		`failed to get instance metadata for node.*(instance not found|VM not found|No VM found)`)
	refusedByCloud = match(`UnauthorizedOperation|AuthFailure|not authorized to perform|AuthorizationFailed|AADSTS\d+|` +
		`incorrect user name or password|Permission to perform this operation was denied`)

	draining      = at(stage.Drain, stage.MachineConfig)
	podDoesNotEnd = match(`error when waiting for pod .* to terminate`)
)

// cloudRules read the cloud controllers.
var cloudRules = []rule{
	{
		stages: at(stage.CloudProvider), sources: in(logline.CloudController),
		pattern:    refusedByCloud,
		elaborated: true,
		code:       "cloud-controller-credentials-refused",
		cause:      "the cloud refuses the cloud controller's credentials",
		try:        "check the permissions of the cloud controller's role or account",
	}, {
		stages: at(stage.CloudProvider), sources: in(logline.CloudController, logline.Details),
		pattern: match(`VM Guest hostname is empty|guest running, tools guestToolsRunning, no host name`),
		code:    "guest-hostname-unreported",
		cause:   "VMware Tools has not reported the guest's host name",
		try:     "check the host's name and its vmtoolsd service",
	}, {
		stages: at(stage.CloudProvider), sources: in(logline.CloudController),
		pattern: match(`unable to find suitable IP address for node`),
		code:    "no-suitable-vm-address",
		cause:   "the cloud controller finds no suitable address on the VM",
		try:     "compare the VM's addresses with the node networks in the cloud provider's config",
	}, {
		stages: at(stage.CloudProvider), sources: in(logline.CloudController, logline.Events, logline.Details),
		when:    namedUnlikeInstance,
		pattern: match(notInCloud.String() + `|still has the taint node.cloudprovider.kubernetes.io/uninitialized`),
		code:    "name-not-private-dns-name",
		cause:   "the Node's name is not its instance's private DNS name, and it has no provider ID",
		try:     "give the VPC's DHCP options a domain name",
	}, {
		stages: at(stage.CloudProvider), sources: in(logline.CloudController, logline.Events),
		pattern: notInCloud,
		when:    uninitialised,
		code:    "instance-not-found",
		cause:   "the cloud controller cannot find the node's instance",
		try:     "compare the Node's name and system UUID with the instance's, and the instance's place with the cloud provider's config",
	},
}

// machineRules read the Machine API.
var machineRules = []rule{
	{
		stages: at(stage.Instance, stage.Removed), sources: in(logline.Details, logline.MachineAPI, logline.Events),
		pattern:    refusedByCloud,
		elaborated: true,
		code:       "machine-api-credentials-refused",
		cause:      "the cloud refuses the Machine API's credentials",
		try:        "check the credentials Secret that the Machine names, and its permissions",
	}, {
		stages: at(stage.Removed), sources: in(logline.MachineAPI, logline.Events),
		pattern: match(`failed to determine if node .* has attached volumes: .*not found`),
		code:    "deletion-needs-node",
		cause:   "the machine controller will not delete a Machine whose Node has gone",
		try:     "remove the VM in vCenter, and then the Machine's finalizer",
	}, {
		stages: at(stage.Removed), sources: in(logline.MachineAPI, logline.Events),
		pattern: match(`has attached volumes, requeuing`),
		code:    "volume-still-attached",
		cause:   "a volume is still attached to the node",
		try:     "look for the node in oc get volumeattachments",
	}, {
		stages: at(stage.Drain), sources: in(logline.Details),
		pattern: match(`^still there: .*|^Machine \S+ did not wait`),
		when:    func(host state.Host) bool { return host.ByClusterAPI() && host.Node != nil && !beingDrained(host) },
		code:    "cluster-api-lacks-control-plane",
		cause:   "Cluster API drains no node of a cluster in which it has no control-plane Machine",
		try:     `look for "no control plane members" in the log of capi-controller-manager, and see kubernetes-sigs/cluster-api#11552`,
	},
}

// drainRules are for a drain, by the Machine API or the machine-config controller.
var drainRules = []rule{
	{
		stages: draining, sources: in(logline.Details, logline.Controller, logline.MachineAPI, logline.Events),
		pattern: match(`violate the pod's disruption budget`),
		when:    beingDrained,
		code:    "budget-blocks-drain",
		cause:   "a disruption budget blocks the drain",
		try:     "look for a budget that allows no disruption in oc get poddisruptionbudgets -A",
	}, {
		stages: draining, sources: in(logline.Controller, logline.MachineAPI, logline.Events),
		pattern: podDoesNotEnd,
		when:    func(host state.Host) bool { return beingDrained(host) && !state.IsReady(host.Node) },
		code:    "no-kubelet-to-end-pod",
		cause:   "the drain waits for a pod that no kubelet is there to end",
		try:     "bring the kubelet back, or delete the node's Terminating pods with --force",
	}, {
		stages: draining, sources: in(logline.Controller, logline.MachineAPI, logline.Events),
		pattern: podDoesNotEnd,
		when:    beingDrained,
		code:    "evicted-pod-does-not-end",
		cause:   "an evicted pod does not end",
		try:     "look at the finalizers and the grace period of the node's Terminating pods",
	},
}
