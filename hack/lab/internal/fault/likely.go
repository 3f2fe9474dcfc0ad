package fault

import "cmp"

// likelyCauses holds the likely cause that the suite must name under each fault. Under any other fault it must name none.
var likelyCauses = map[string]string{
	"mcd-no-disk-fallback":            "the daemon does not fall back on the config on disk when a Node has none",
	"mcc-skips-bare-node":             "the pool controller has not given the Node a desiredConfig",
	"mcd-update-not-on-disk":          "a file of the node's config is missing from its disk",
	"mcd-currentconfig-missing":       "the daemon's record of the current config is missing from the disk",
	"mcd-lists-every-node":            "the daemon lists all Nodes with its kubelet's identity, which may not",
	"boot-script-edits-managed-file":  "a file that a MachineConfig owns was changed on the node",
	"mcd-ignores-file-owner":          "a file has its config's contents, but another owner",
	"mcd-validates-masked-unit":       "the daemon looks for a unit's contents, and the unit is masked",
	"ignition-spec-too-new":           "Ignition cannot read the version of the config that it was served",
	"ignition-cert-without-sans":      "the Ignition server's certificate has no subject alternative name",
	"machineset-has-stale-ca":         "Ignition does not trust the Ignition server's certificate",
	"firstboot-service-fails":         "the first-boot service or the pull of its image has not finished, and the kubelet waits for it",
	"kubelet-needs-newer-image":       "a service that the kubelet requires has failed",
	"csr-never-approved":              "the approver's flow for client CSRs is disabled",
	"approver-wants-key-encipherment": "the approver does not take the request for a kubelet's client CSR",
	"approver-window-too-short":       "the request came outside the approver's window after the Machine's creation",
	"approver-minds-trailing-dot":     "the approver does not match a name that the Machine lists with a trailing dot",
	"approver-minds-case":             "the approver does not match a name that the Machine lists in another letter case",
	"approver-gives-up-before-link":   "the approver gave up before the Machine was linked to its Node",
	"approver-gives-up-on-addresses":  "the approver gave up before the Machine had its addresses",
	"custom-dhcp-domain":              "the host has another domain name than its Machine lists",
	"hostname-cut-at-64":              "the host's name is longer than a host name may be, and was cut",
	"address-added-after-join":        "the host has an address that its Machine has not learned of",
	"machine-omits-public-dns":        "the Machine leaves out its instance's public name",
	"machine-omits-public-ip":         "the Machine leaves out its instance's public address",
	"cloud-cannot-find-vm":            "the cloud controller cannot find the node's instance",
	"empty-dhcp-domain":               "the Node's name is not its instance's private DNS name, and it has no provider ID",
	"tools-omit-hostname":             "VMware Tools has not reported the guest's host name",
	"drain-waits-for-dead-kubelet":    "the drain waits for a pod that no kubelet is there to end",
	"missing-node-blocks-deletion":    "the machine controller will not delete a Machine whose Node has gone",
	"cluster-api-skips-drain":         "Cluster API drains no node of a cluster in which it has no control-plane Machine",
	"pod-addresses-leak":              "the node has run out of pod addresses",
}

// leavesTheStateOf names the faults that leave a node just as another fault does. Only the interruption tells the two apart.
var leavesTheStateOf = map[string]string{MCDWritesBeforeDrain: "mcd-update-not-on-disk"}

// LikelyCause returns the likely cause that the suite must name under the fault, or "" if it must name none.
func (f Fault) LikelyCause() string { return likelyCauses[cmp.Or(leavesTheStateOf[f.Name], f.Name)] }
