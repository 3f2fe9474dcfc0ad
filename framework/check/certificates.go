package check

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// approvalWindow is how long after a Machine's creation the approver accepts its host's first request.
const approvalWindow = 2 * time.Hour

// sweptAfter is how long an issued request is kept. A pending one is kept for a day.
const sweptAfter = time.Hour

// hasIdentity reports whether a host has had a client certificate, whether or not its request is still there.
func hasIdentity(host state.Host) bool {
	if hasJoined(host) || slices.ContainsFunc(host.ClientCSRs, func(csr *state.CSR) bool { return csr.Issued }) {
		return true
	}
	// Only a kubelet that has one can file a serving request.
	return len(host.ClientCSRs) == 0 && len(host.ServingCSRs) > 0
}

func hasJoined(host state.Host) bool {
	return host.Node != nil || host.DeletedNode != nil || host.NodeBefore != nil ||
		(host.Machine != nil && state.NodeRef(host.Machine) != "")
}

func boot(host state.Host) Verdict {
	switch {
	case hasIdentity(host) || len(host.ClientCSRs) > 0:
		return holds
	case facts.Lacks(host.Cluster, state.Nodes):
		return unread(state.Nodes)
	case facts.Gap(host.Cluster, state.CSRs) == state.Partial:
		return unread(state.CSRs)
	}
	v := Unmet(Waiting, "the host never asked for a client certificate",
		"its kubelet has not started or cannot reach the API: look at Ignition, DNS and kubelet.service", ProviderView(host)).
		since(provisioned(host.Machine))
	if facts.Lacks(host.Cluster, state.CSRs) || (host.Machine != nil && facts.Age(host.Cluster, v.Since) > sweptAfter) {
		v.Details = append(v.Details, "no request of it is on record, though one that was issued is swept after an hour")
	}
	if host.Machine != nil && facts.MakesWindows(host.Machine.Labels) {
		return v.spanning(stage.Instance, stage.MachineConfig) // An operator configures it over SSH, with reboots, before it asks.
	}
	return v
}

func clientCSR(host state.Host) Verdict {
	switch {
	case hasIdentity(host):
		return holds
	case facts.Lacks(host.Cluster, state.Nodes):
		return unread(state.Nodes)
	case facts.Gap(host.Cluster, state.CSRs) == state.Partial:
		return unread(state.CSRs)
	case len(host.ClientCSRs) == 0:
		return Unmet(Waiting, "the host has filed no client CSR")
	}
	csr := host.ClientCSRs[len(host.ClientCSRs)-1]
	v := unissued(csr, "client")
	if machine := host.Machine; machine != nil && csr.Status() == "pending" {
		names := state.Addresses(machine.Status.Addresses, corev1.NodeInternalDNS)
		if age := csr.Created.Sub(machine.CreationTimestamp.Time); age > approvalWindow {
			v = Unmet(Blocked, "the client CSR came too long after its Machine was created",
				fmt.Sprintf("%s came %s after Machine %s; the approver allows %s", csr.Name, age, machine.Name, approvalWindow))
		} else if len(names) > 0 && !slices.Contains(names, state.Canonical(csr.Node)) {
			v = Unmet(Blocked, "the host asks to join under a name that its Machine does not list",
				fmt.Sprintf("%s wants %s", csr.Name, csr.Node), "Machine lists "+list(names))
		}
	}
	v.Details = append(v.Details, "until it is issued the kubelet has no identity, so its log shows system:anonymous being forbidden")
	return overRequests(v, host.Cluster, host.ClientCSRs)
}

// overRequests dates a verdict on the newest of a host's requests.
func overRequests(v Verdict, cluster *state.Cluster, requests []*state.CSR) Verdict {
	newest := requests[len(requests)-1]
	if newest.Status() == "pending" && facts.Age(cluster, newest.Created) > sweptAfter {
		v.Details = append(v.Details, "a waiting kubelet asks again every 15 minutes and this one has not: if the host is gone or works, delete the request")
	}
	return v.since(waitingSince(requests))
}

// waitingSince returns when a kubelet began to wait. It asks again every 15 minutes, so that its
// newest request is always young; one that was issued, or a long silence, ends the run.
func waitingSince(requests []*state.CSR) (since time.Time) {
	for _, csr := range slices.Backward(requests) {
		if csr.Issued || (!since.IsZero() && since.Sub(csr.Created) > sweptAfter) {
			break
		}
		if since = csr.Created; csr.Approved && csr == requests[len(requests)-1] {
			return facts.Latest(since, csr.Decided) // From here on it is the signer that is waited for.
		}
	}
	return since
}

func unissued(csr *state.CSR, kind string) Verdict {
	switch {
	case csr.Refused:
		return Unmet(Terminal, "the "+kind+" CSR was denied or could not be signed", labelled(csr.Name, csr.Reason))
	case csr.Approved:
		return Unmet(Waiting, "the "+kind+" CSR was approved but never issued", csr.Name+" awaits kube-controller-manager's signer")
	}
	return Unmet(Waiting, "the "+kind+" CSR was never approved", csr.Name+" is pending")
}

func servingCSR(host state.Host) Verdict {
	if csr := NewestServingCSR(host); csr != nil && !csr.Issued {
		if facts.Gap(host.Cluster, state.CSRs) == state.Partial {
			return unread(state.CSRs) // A later request may have been issued.
		}
		if v, lagging := awaitsResync(host, csr); lagging {
			return v
		}
		return overRequests(unissuedServing(host, csr), host.Cluster, requestsUpTo(host, csr))
	}
	if v := addressesListed(host); !v.Met() {
		return v
	}
	if facts.Lacks(host.Cluster, state.CSRs) {
		return unread(state.CSRs)
	}
	if host.Seen.Streams == nil {
		return holds
	}
	return onObserved(host.Seen.Streams, func(streams probed.Streams) Verdict {
		if streams.Refusal != "" {
			return Unmet(Waiting, "logs and exec do not work on the node", streams.Refusal)
		}
		return holds
	})
}

func requestsUpTo(host state.Host, csr *state.CSR) []*state.CSR {
	return host.ServingCSRs[:slices.Index(host.ServingCSRs, csr)+1]
}

func unissuedServing(host state.Host, csr *state.CSR) Verdict {
	if host.Machine != nil && csr.Status() == "pending" {
		listed := state.Addresses(host.Machine.Status.Addresses)
		if missing := state.Missing(csr.SANs, listed); len(missing) > 0 {
			return Unmet(unlisted(host), "the CSR asks for "+nameOrAddress(missing)+" that its Machine does not list",
				fmt.Sprintf("%s wants %s", csr.Name, list(missing)), "Machine lists "+list(listed))
		}
	}
	return unissued(csr, "serving")
}

// unlisted is how bad it is that a Machine lacks an address. One with no IP at all is merely late,
// as on vSphere until the guest reports in, and the approver will try again.
func unlisted(host state.Host) Status {
	if len(state.Addresses(host.Machine.Status.Addresses, corev1.NodeInternalIP, corev1.NodeExternalIP)) == 0 {
		return Waiting
	}
	return Blocked
}

// addressesListed holds when the approver would grant the next request that the kubelet makes.
func addressesListed(host state.Host) Verdict {
	switch {
	case host.Cluster.Platform == configv1.BareMetalPlatformType || !state.IsLinux(host.Node):
		// A bare-metal Machine lists what inspection saw before the system was installed, which on healthy
		// clusters is often not what the host goes by. Windows nodes have an approver of their own.
		return notApplicable
	case host.Machine == nil && host.MachineName != "" && facts.Lacks(host.Cluster, state.Machines):
		return unread(state.Machines)
	case host.Machine == nil:
		return notApplicable
	}
	listed := state.Addresses(host.Machine.Status.Addresses)
	missing := state.Missing(state.Addresses(host.Node.Status.Addresses), listed)
	switch {
	case len(missing) == 0:
		return holds
	case len(listed) == 0:
		return Unmet(Unknown, "its Machine lists no addresses")
	}
	v := Unmet(Waiting, "the Node has "+nameOrAddress(missing)+" that its Machine does not list",
		"Node has "+list(missing), "Machine lists "+list(listed))
	return allowResync(v, host, missing)
}

// NewestServingCSR returns the request that the kubelet is waiting for or using, if it is still there.
func NewestServingCSR(host state.Host) *state.CSR {
	addresses := state.Addresses(host.Node.Status.Addresses)
	for _, csr := range slices.Backward(host.ServingCSRs) {
		// A kubelet asks only for its Node's addresses. Where an administrator does the
		// approving, a request for anything else is rightly left pending. So is an old one
		// for addresses that the Node has since lost: its issued successor has been swept.
		if (host.Machine != nil && facts.Age(host.Cluster, csr.Created) <= sweptAfter) || len(state.Missing(csr.SANs, addresses)) == 0 {
			return csr
		}
	}
	return nil
}

func nameOrAddress(values []string) string {
	for _, value := range values {
		if _, err := netip.ParseAddr(value); err != nil {
			return "a name"
		}
	}
	return "an address"
}

// BothCSRsIssued is for a host whose join is being watched, where no sweep can explain a missing request.
func BothCSRsIssued(host state.Host) Verdict {
	return OnNode(func(host state.Host) Verdict {
		csr := NewestServingCSR(host)
		if csr == nil {
			return Unmet(Waiting, "the kubelet has filed no serving CSR")
		}
		if v, lagging := awaitsResync(host, csr); lagging {
			return v
		}
		if !csr.Issued {
			return unissued(csr, "serving")
		}
		return holds
	})(host)
}
