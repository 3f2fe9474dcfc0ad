package facts

import (
	"github.com/nodelife/nodelife/framework/state"
)

// ApproverNamespace is where the machine approver runs.
const ApproverNamespace = "openshift-cluster-machine-approver"

// RenewalPending returns the request by which a host that has a Node asks to join again, if that is pending.
// A kubelet does so once its client certificate has expired, as after a long shutdown.
func RenewalPending(host state.Host) *state.CSR {
	if len(host.ClientCSRs) == 0 {
		return nil
	}
	latest := host.ClientCSRs[len(host.ClientCSRs)-1]
	if latest.Status() == "pending" && latest.Created.After(host.Node.CreationTimestamp.Time) {
		return latest
	}
	return nil
}
