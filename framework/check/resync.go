package check

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// A Node and its Machine each copy their instance's addresses, at different times: the Node every five minutes,
// and the Machine every ten or when the Node's readiness changes. In between, a healthy pair may disagree.
const (
	// fullResync is the Machine's period with its jitter.
	fullResync = 11 * time.Minute
	// approvalLag is how long a request for a new address may be pending. The approver does not watch Machines, and
	// its back-off may miss the resync; the request that the kubelet files after 15 minutes then succeeds.
	approvalLag = 16 * time.Minute
	// firstRequest is how soon after registering a kubelet asks for the addresses that its host was made with.
	firstRequest = time.Minute
)

// awaitsResync reports whether a request is pending only because the node has lately gained a secondary address,
// such as an egress IP. The kubelet asks for that at once, and meanwhile serves with the certificate that it has.
func awaitsResync(host state.Host, csr *state.CSR) (Verdict, bool) {
	// On bare metal the Machine lists what inspection saw, and no resync changes that.
	if host.Machine == nil || host.Cluster.Platform == configv1.BareMetalPlatformType || csr.Status() != "pending" {
		return Verdict{}, false
	}
	secondary, listed := facts.SecondaryIPs(host.Node), state.Addresses(host.Machine.Status.Addresses)
	gained := slices.DeleteFunc(slices.Clone(secondary), func(ip string) bool { return !slices.Contains(csr.SANs, ip) })
	if len(gained) == 0 || len(state.Missing(csr.SANs, slices.Concat(listed, secondary))) > 0 {
		return Verdict{}, false
	}
	requests := requestsUpTo(host, csr)
	since := waitingSince(requests)
	afterJoin := since.Sub(host.Node.CreationTimestamp.Time) > firstRequest
	for _, earlier := range requests {
		if earlier.Issued && !earlier.Created.Before(host.Node.CreationTimestamp.Time) {
			afterJoin = len(state.Missing(gained, earlier.SANs)) > 0 // Or else this is a plain renewal.
		}
	}
	if !afterJoin || !within(host, approvalLag, since) {
		return Verdict{}, false
	}
	v := NewFault("address-awaits-resync",
		"the node has gained a secondary address, which the approver grants only after its Machine's resync").
		Unmet(Unknown, csr.Name+" wants "+list(gained), "Machine lists "+list(listed))
	v.Patient = true
	return v, true
}

// allowResync gives time to a verdict on Node addresses that the Machine lacks, and for which no request is pending.
func allowResync(v Verdict, host state.Host, missing []string) Verdict {
	changed := facts.LastTurn(host.Node)
	if n := len(host.ServingCSRs); n > 0 {
		changed = facts.Latest(changed, host.ServingCSRs[n-1].Created)
	}
	// All but a node's own names and primary IPs can move. vSphere lists a primary IP as an ExternalIP too.
	movable := state.Addresses(host.Node.Status.Addresses, corev1.NodeInternalIP, corev1.NodeExternalIP, corev1.NodeExternalDNS)
	movable = state.Missing(movable, facts.PrimaryIPs(host.Node))
	if len(state.Missing(missing, movable)) > 0 {
		return v.since(changed)
	}
	// An address that leaves a running instance leaves no time on any object, so a snapshot cannot date this.
	// A wait can: it began within five minutes of the report in NodeBefore, and the Node is refreshed within five more.
	if host.NodeBefore != nil {
		changed = facts.Latest(changed, state.ReadyCondition(host.NodeBefore).LastHeartbeatTime.Time)
	}
	v.Patient = within(host, fullResync, changed)
	return v
}
