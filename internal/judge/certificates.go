package judge

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/state"
)

// approvalWindow is how long after a Machine's creation the approver accepts its host's first request.
const approvalWindow = 2 * time.Hour

func hasJoined(host state.Host) bool {
	return host.Node != nil || host.Lost != nil || host.Former != nil ||
		(host.Machine != nil && state.NodeRef(host.Machine) != "")
}

func boot(host state.Host) Verdict {
	if hasJoined(host) || len(host.ClientCSRs) > 0 {
		return holds
	}
	return verdict(Waiting, "the host never asked for a client certificate",
		"its kubelet has not started or cannot reach the API: look at Ignition, DNS and kubelet.service", providerView(host))
}

func clientCSR(host state.Host) Verdict {
	if hasJoined(host) || slices.ContainsFunc(host.ClientCSRs, func(csr *state.CSR) bool { return csr.Issued }) {
		return holds
	}
	if len(host.ClientCSRs) == 0 {
		return verdict(Waiting, "the host has filed no client CSR")
	}
	csr := host.ClientCSRs[len(host.ClientCSRs)-1]
	v := unissued(csr, "client")
	if machine := host.Machine; machine != nil && csr.Status() == "pending" {
		names := state.Addresses(machine.Status.Addresses, corev1.NodeInternalDNS)
		if age := csr.Created.Sub(machine.CreationTimestamp.Time); age > approvalWindow {
			v = verdict(Hopeless, "the client CSR came too long after its Machine was created",
				fmt.Sprintf("%s came %s after Machine %s; the approver allows %s", csr.Name, age, machine.Name, approvalWindow))
		} else if len(names) > 0 && !slices.Contains(names, state.Canonical(csr.Node)) {
			v = verdict(Hopeless, "the host asks to join under a name that its Machine does not list",
				fmt.Sprintf("%s wants %s", csr.Name, csr.Node), "Machine lists "+list(names))
		}
	}
	v.Details = append(v.Details, "until it is issued the kubelet has no identity, so its log shows system:anonymous being forbidden")
	return v
}

func unissued(csr *state.CSR, kind string) Verdict {
	switch {
	case csr.Refused:
		return verdict(Terminal, "the "+kind+" CSR was denied or could not be signed", labelled(csr.Name, csr.Reason))
	case csr.Approved:
		return verdict(Waiting, "the "+kind+" CSR was approved but never issued", csr.Name+" awaits kube-controller-manager's signer")
	}
	return verdict(Waiting, "the "+kind+" CSR was never approved", csr.Name+" is pending")
}

func servingCSR(host state.Host) Verdict {
	csr := NewestServingCSR(host)
	if csr != nil && csr.Refused {
		return unissued(csr, "serving")
	}
	pending := csr != nil && !csr.Issued
	if host.Machine != nil {
		listed := state.Addresses(host.Machine.Status.Addresses)
		// With no addresses at all the Machine is merely late, and the approver will try again.
		status := Hopeless
		if len(listed) == 0 {
			status = Waiting
		}
		if pending && !csr.Approved {
			if missing := state.Missing(csr.SANs, listed); len(missing) > 0 {
				return verdict(status, "the CSR asks for "+nameOrAddress(missing)+" that its Machine does not list",
					fmt.Sprintf("%s wants %s", csr.Name, list(missing)), "Machine lists "+list(listed))
			}
		}
		if missing := state.Missing(state.Addresses(host.Node.Status.Addresses), listed); len(missing) > 0 {
			return verdict(status, "the Node has "+nameOrAddress(missing)+" that its Machine does not list",
				"Node has "+list(missing), "Machine lists "+list(listed))
		}
	}
	if pending {
		return unissued(csr, "serving")
	}
	if host.Seen.Streams == nil {
		return holds
	}
	return onObserved(host.Seen.Streams, func(streams state.Streams) Verdict {
		if streams.Refusal != "" {
			return verdict(Waiting, "logs and exec do not work on the node", streams.Refusal)
		}
		return holds
	})
}

// NewestServingCSR returns the request that the kubelet is waiting for or using, if it is still there.
func NewestServingCSR(host state.Host) *state.CSR {
	addresses := state.Addresses(host.Node.Status.Addresses)
	for _, csr := range slices.Backward(host.ServingCSRs) {
		// A kubelet asks only for its Node's addresses. Where an administrator does the
		// approving, a request for anything else is rightly left pending.
		if host.Machine != nil || len(state.Missing(csr.SANs, addresses)) == 0 {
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
	return onNode(func(host state.Host) Verdict {
		if csr := NewestServingCSR(host); csr == nil {
			return verdict(Waiting, "the kubelet has filed no serving CSR")
		} else if !csr.Issued {
			return unissued(csr, "serving")
		}
		return holds
	})(host)
}
