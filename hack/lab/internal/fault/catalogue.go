package fault

import (
	"slices"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// The faults that the daemon and the approver carry.
const (
	MCDNoDiskFallback = "mcd-no-disk-fallback"
	CSRNeverApproved  = "csr-never-approved"
)

// Catalogue returns every fault. The platforms carry those that have no hooks.
func Catalogue() []Fault {
	hostsDrop := serviceDrop{table: "worker_service_route_drop", hooks: []string{"output"}}
	survivorsDrop := serviceDrop{table: "node_delete_breaks_survivors", hooks: []string{"output", "prerouting"}}
	return slices.Concat([]Fault{{
		Name:  MCDNoDiskFallback,
		Cause: "the machine-config daemon does not read its config from disk when a Node has none",
		Grade: Real, Bugs: []string{"1702626"}, Carrier: either(component.MCO),
		Origin: reverting("1ab74ece2", upstream.Revert{
			Program: upstream.MachineConfigDaemon, File: "pkg/daemon/node.go",
			Fixed: "err != nil && !os.IsNotExist(err)", Unfixed: "err != nil",
		}),
		Proofs:  onBoth(component.MCO, on("aws", "node-reregister", "machine-config", Newcomer)),
		OnClear: replaceDegradedDaemons,
	}, {
		Name:  "machine-omits-public-dns",
		Cause: "the AWS actuator leaves the public DNS name out of a Machine's addresses",
		Grade: Modelled, Bugs: []string{"1796599"}, Only: []string{"aws"},
		Proofs: []Proof{on("aws", "machineset-public-ip", "serving-csr", Newcomer)},
	}, {
		Name:  "machine-omits-public-ip",
		Cause: "the Azure actuator leaves the public address out of a Machine's addresses (the AWS bug, by analogy)",
		Grade: Modelled, Only: []string{"azure"},
		Proofs: []Proof{on("azure", "machineset-public-ip", "serving-csr", Newcomer)},
	}, {
		Name:  "worker-service-route-drop",
		Cause: "workers drop their own packets to the service network",
		Grade: Staged, Bugs: []string{"1881660"},
		Proofs: []Proof{
			on("aws", "host-network-api", "service-network", FirstWorker),
			on("azure", "host-network-api", "service-network", FirstWorker),
		},
		OnSet: hostsDrop.add, OnFirstBoot: hostsDrop.install, OnClear: hostsDrop.remove,
	}, {
		Name:  "node-delete-breaks-survivors",
		Cause: "when any Node is deleted, the workers lose the service network",
		Grade: Staged, Bugs: []string{"1883513"},
		Proofs:        []Proof{on("azure", "machineset-scale", "service-network", FirstWorker)},
		OnNodeDeleted: survivorsDrop.add, OnClear: survivorsDrop.remove,
	}, {
		Name:  "kubelet-disabled",
		Cause: "a new host's Ignition config leaves kubelet.service disabled",
		Grade: Real, Bugs: []string{"1736254"}, Origin: around("ignition"),
		Proofs:      []Proof{on("vsphere-upi", "vsphere-upi-worker", "boot", Newcomer)},
		OnFirstBoot: disableKubelet, OnClear: enableKubelets,
	}, {
		Name:  "cloud-cannot-find-vm",
		Cause: "the cloud provider cannot find a new node's VM",
		Grade: Real, Bugs: []string{"1736254"}, Only: []string{"vsphere", "vsphere-upi"},
		Carrier: onlyStandIn(component.CloudController), Origin: around("k8s.io/cloud-provider"),
		Proofs: []Proof{on("vsphere-upi", "vsphere-upi-worker", "cloud-provider", Newcomer)},
	}, {
		Name:   CSRNeverApproved,
		Cause:  "the approver's flow for client CSRs is disabled",
		Grade:  Modelled,
		Proofs: []Proof{on("baremetal", "baremetal-worker", "client-csr", Newcomer), onClusterAPI("machineset-scale", "client-csr")},
	}, {
		Name:  "csr-never-signed",
		Cause: "the controller manager has lost the right to sign kubelets' client certificates",
		Grade: Real, Origin: around("kube-controller-manager"),
		Proofs: []Proof{on("baremetal-upi", "baremetal-worker", "client-csr", Newcomer)},
		OnSet:  forbidSigning, OnClear: allowSigning,
	}, {
		// It has no proof, because a full account must end as "could not test", not as a regression.
		Name:  "cloud-out-of-quota",
		Cause: "the cloud refuses new instances for lack of quota",
		Grade: Modelled, Only: []string{"aws", "azure"},
	}}, nodeFaults(), hostConfigFaults(), configNodeFaults(),
		machineFaults(), installFaults(), realFaults(), poolFaults(), fleetFaults(), podNetworkFaults(), upgradeFaults(),
		clusterAPIFaults())
}
