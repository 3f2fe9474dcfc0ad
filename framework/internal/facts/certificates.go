package facts

import (
	"github.com/nodelife/nodelife/framework/state"
)

// ApproverNamespace is where the machine approver runs.
const ApproverNamespace = "openshift-cluster-machine-approver"

// RenewalPending returns the request by which a host that has a Node asks to join again, if that is pending.
// A kubelet does so once its client certificate has expired, as after a long shutdown.
func RenewalPending(host state.Host) *state.CSR {
	if n := len(host.ClientCSRs); n > 0 && host.ClientCSRs[n-1].Status() == "pending" && host.ClientCSRs[n-1].Created.After(host.Node.CreationTimestamp.Time) {
		return host.ClientCSRs[n-1]
	}
	return nil
}
