package state

import (
	"slices"
	"strings"
	"time"
)

// AutomaticApproval is the reason with which OpenShift's approver approves.
const AutomaticApproval = "NodeCSRApprove"

// CSR is a kubelet's certificate request, reduced to what is judged.
type CSR struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	// Node is the name in the request's subject.
	Node string `json:"node"`
	// Serving is false for a bootstrap client request.
	Serving bool `json:"serving"`
	// SANs are the canonical names and addresses asked for.
	SANs     []string `json:"sans,omitempty"`
	Approved bool     `json:"approved"`
	// Refused covers Denied and Failed.
	Refused bool `json:"refused"`
	Issued  bool `json:"issued"`
	// Reason is that of the approval or refusal.
	Reason string `json:"reason,omitempty"`
	// Decided is when it was approved or refused.
	Decided time.Time `json:"decided,omitzero"`
}

// Status is pending, approved, issued or refused.
func (c *CSR) Status() string {
	switch {
	case c.Refused:
		return "refused"
	case c.Issued:
		return "issued"
	case c.Approved:
		return "approved"
	}
	return "pending"
}

// sortCSRs puts the oldest first. Timestamps have one-second steps; within one, a request that
// the kubelet replaced at once must not hide the one that was issued.
func sortCSRs(csrs []*CSR) {
	slices.SortFunc(csrs, func(a, b *CSR) int {
		switch {
		case !a.Created.Equal(b.Created):
			return a.Created.Compare(b.Created)
		case a.Issued == b.Issued:
			return strings.Compare(a.Name, b.Name)
		case a.Issued:
			return 1
		}
		return -1
	})
}
