package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

func registered(host state.Host) Verdict {
	switch {
	case host.Node != nil || host.DeletedNode != nil || host.Vanished:
		return holds
	case host.Cluster.Lacks(state.Nodes):
		return unread(state.Nodes)
	case host.NodeBefore != nil:
		return NewFault("node-not-registered-again", "the kubelet has not registered its Node again").Unmet(Waiting)
	}
	return NewFault("node-not-registered", "no Node has appeared under the host's name").Unmet(Waiting).since(admitted(host))
}

// admitted returns when a host was last known to be free to register.
func admitted(host state.Host) time.Time {
	since := provisioned(host.Machine)
	for _, csr := range host.ClientCSRs {
		if csr.Issued {
			since = facts.Latest(since, csr.Created, csr.Decided)
		}
	}
	if since.IsZero() {
		return waitingSince(host.ServingCSRs)
	}
	return since
}

func cloudProvider(host state.Host) Verdict {
	node := host.Node
	switch {
	case node != nil && facts.HasTaint(node, facts.UninitializedTaint):
		// On any platform the taint says that a cloud controller is expected.
		return NewFault("node-uninitialized", "the cloud provider has not initialised the Node").
			Unmet(Waiting, "it still has the taint "+facts.UninitializedTaint, ProviderView(host)).
			since(node.CreationTimestamp.Time)
	case host.Cluster.Platform == "" && node != nil && node.Spec.ProviderID == "":
		return NewFault("platform-unknown", "the platform is not known").Unmet(Unknown)
	case !facts.Traits(host.Cluster).CloudController:
		return notApplicable
	case host.Vanished:
		return NewFault("node-not-there-to-judge", "its Node is not there to be judged").Unmet(Unknown)
	case host.DeletedNode != nil && node == nil:
		return NewFault("node-appeared-then-deleted", "its Node appeared and was then deleted").
			Unmet(Terminal, "the cloud provider deletes a Node that is not Ready when it cannot find the VM", ProviderView(host))
	case node == nil:
		return noNode.Unmet(Waiting)
	case node.Spec.ProviderID != "":
		return holds
	case !state.IsLinux(node) && host.MachineName == "":
		return notApplicable // A Windows host that its owner brought need not be in the cloud at all.
	case facts.CloudUnconnected(host.Cluster) && host.Cluster.Lacks(state.Nodes):
		return unread(state.Nodes)
	case facts.CloudUnconnected(host.Cluster):
		return notApplicable
	}
	return NewFault("no-provider-id", "the Node has no providerID").Unmet(Waiting).since(node.CreationTimestamp.Time)
}

func machineLink(host state.Host) Verdict {
	if host.Vanished && !host.Cluster.Lacks(state.Nodes) {
		machine := host.Machine
		return NewFault("machines-node-gone", "the Machine's Node is gone").
			Unmet(Blocked,
				fmt.Sprintf("Machine %s has nodeRef %q", machine.Name, state.NodeRef(machine)),
				"a kubelet registers only once: restart it on the host, or delete the Machine").
			since(machine.CreationTimestamp.Time, facts.TimeOf(machine.Status.LastUpdated))
	}
	return OnNode(linked)(host)
}

func linked(host state.Host) Verdict {
	node, machine, link, prefix := host.Node, host.Machine, state.MachineAnnotation, ""
	if host.ByClusterAPI() {
		link = state.ClusterAPIMachineAnnotation
	} else if machine != nil {
		prefix = machine.Namespace + "/"
	}
	mayHaveMachine := host.MachineName != "" || facts.HasMachineAPI(host.Cluster.Platform)
	var v Verdict
	switch {
	case machine == nil && mayHaveMachine && host.Cluster.Lacks(state.Machines):
		return unread(state.Machines)
	case host.MachineName == "":
		return notApplicable
	case machine == nil:
		// Nodes and Machines are not read at one instant, and a removal may have ended in between.
		return NewFault("nodes-machine-missing", "the Node's Machine does not exist").
			Unmet(Blocked, "Machine "+host.MachineName).since(facts.LastTurn(node), facts.CordonedAt(node))
	case state.Phase(machine) == "" && !facts.HasMachineAPI(host.Cluster.Platform):
		return notApplicable // An installer left it, and nothing acts on it.
	case state.NodeRef(machine) != node.Name:
		v = unlinked(machine, node)
	case node.Annotations[link] != prefix+machine.Name:
		v = NewFault("node-not-linked", "the Node does not point at its Machine").
			Unmet(Waiting, fmt.Sprintf("%s is %q, and its Machine is %s", link, node.Annotations[link], machine.Name))
	case state.Phase(machine) != machinev1.PhaseRunning && state.Phase(machine) != "": // Phases came with OpenShift 4.3.
		v = NewFault("machine-not-running", "the Machine is not Running").
			Unmet(Waiting, fmt.Sprintf("Machine %s is %s", machine.Name, state.Phase(machine)))
	default:
		return holds
	}
	return v.since(node.CreationTimestamp.Time, machine.CreationTimestamp.Time)
}

// unlinked says why the nodelink controller has not matched a pair. It goes by the provider ID, or else by an InternalIP.
func unlinked(machine *machinev1.Machine, node *corev1.Node) Verdict {
	detail := fmt.Sprintf("Machine %s has nodeRef %q", machine.Name, state.NodeRef(machine))
	id := ptr.Deref(machine.Spec.ProviderID, "")
	listed := state.Addresses(machine.Status.Addresses, corev1.NodeInternalIP)
	own := state.Addresses(node.Status.Addresses, corev1.NodeInternalIP)
	switch {
	case state.NodeRef(machine) != "" || (id != "" && id == node.Spec.ProviderID) || len(state.Missing(own, listed)) < len(own):
		return NewFault("machine-not-linked", "the Machine does not point at its Node").Unmet(Waiting, detail)
	case state.Phase(machine) == "" && id == "" && len(machine.Status.Addresses) == 0:
		return NewFault("machine-not-reconciled", "the Machine API has not acted on the Node's Machine").
			Unmet(Waiting, detail, "it has no phase, no providerID and no address")
	}
	return NewFault("machine-does-not-match-node", "the Machine has neither the providerID nor an InternalIP address of its Node").
		Unmet(Waiting,
			detail,
			fmt.Sprintf("Node has providerID %q and InternalIP %s", node.Spec.ProviderID, list(own)),
			fmt.Sprintf("Machine has providerID %q and InternalIP %s", id, list(listed)))
}

func ready(host state.Host) Verdict {
	node, condition := host.Node, state.ReadyCondition(host.Node)
	if condition.Status == "" {
		return NewFault("no-ready-condition", "the Node has no Ready condition").Unmet(Unknown)
	}
	if condition.Status != corev1.ConditionTrue {
		return notReady(host, condition)
	}
	cordonedBefore := host.Settled && host.NodeBefore != nil && host.NodeBefore.Spec.Unschedulable
	if !node.Spec.Unschedulable || cordonedBefore || drainedForUpdate(node) {
		return holds
	}
	v := NewFault("node-cordoned", "the Node is cordoned").Unmet(Waiting, "spec.unschedulable is true, and no config update needs it to be")
	asked := node.Annotations[state.DesiredDrain]
	if strings.HasPrefix(asked, "uncordon-") && asked != node.Annotations[facts.LastAppliedDrain] {
		v = NewFault("node-not-uncordoned", "the machine-config controller has not uncordoned the node").
			Unmet(Waiting, fmt.Sprintf("desiredDrain is %q, and lastAppliedDrain %q", asked, node.Annotations[facts.LastAppliedDrain]))
	}
	// The time of the cordon alone would charge an update's drain and reboot to the uncordon that follows them.
	return v.since(facts.LastTurn(node), facts.CordonedAt(node))
}

func notReady(host state.Host, condition corev1.NodeCondition) Verdict {
	node := host.Node
	v := NotReady.Unmet(Waiting, labelled(condition.Reason, condition.Message)).since(facts.LastTurn(node))
	silent := condition.Status == corev1.ConditionUnknown
	drained := node.Annotations[facts.LastAppliedDrain]
	if request := facts.RenewalPending(host); request != nil && silent {
		v = v.Because(CertificateExpired)
		v.Details = append(v.Details,
			request.Name+" asks for a first certificate again, as a kubelet does once its own has expired; "+
				"only an administrator approves that")
	} else if silent && facts.IsUpdating(node) && strings.HasPrefix(drained, "drain-") {
		v = v.Because(NewFault("not-back-from-update", "the node has not come back from the reboot of a config update"))
		v.Details = append(v.Details,
			fmt.Sprintf("it was drained to go from %s to %s", node.Annotations[state.CurrentConfig], strings.TrimPrefix(drained, "drain-")))
	}
	if facts.IsUpdating(node) {
		v.Patient = takingFirstImage(host)
		return v.spanning(stage.Boot)
	}
	return v
}

// drainedForUpdate reports whether the daemon wants the node cordoned. If that lasts, it is machine-config's finding.
func drainedForUpdate(node *corev1.Node) bool {
	// Before OpenShift 4.11 the daemon drained by itself, and left no request.
	return facts.IsUpdating(node) && !strings.HasPrefix(node.Annotations[state.DesiredDrain], "uncordon-")
}

func identity(host state.Host) Verdict {
	if host.NodeBefore == nil {
		return notApplicable
	}
	if host.Settled && host.Node.UID != host.NodeBefore.UID {
		return NewFault("node-replaced", "the Node was replaced by another of the same name").
			Unmet(Terminal, fmt.Sprintf("UID was %s, is %s", host.NodeBefore.UID, host.Node.UID))
	}
	was, is := facts.PrimaryIPs(host.NodeBefore), facts.PrimaryIPs(host.Node)
	if len(state.Missing(was, is)) > 0 {
		return NewFault("node-address-changed", "the Node's address changed").
			Unmet(Blocked, fmt.Sprintf("was %s, is %s", list(was), list(is)))
	}
	return holds
}

func kubeletService(host state.Host) Verdict {
	return onObserved(host.Seen.KubeletService, func(unit probed.Unit) Verdict {
		detail := fmt.Sprintf("systemctl says %s, %s", unit.Enabled, unit.Active)
		switch {
		case unit.Enabled != "enabled":
			return NewFault("kubelet-service-disabled", "kubelet.service is not enabled, so it will not survive a reboot").
				Unmet(Blocked, detail)
		case unit.Active != "active":
			return NewFault("kubelet-service-inactive", "kubelet.service is not active").Unmet(Waiting, detail)
		}
		return holds
	})
}

func workload(host state.Host) Verdict {
	return onObserved(host.Seen.Workload, func(pod probed.Workload) Verdict {
		switch {
		case pod.Running:
			return holds
		case pod.Scheduled:
			return PodDoesNotStart.Unmet(Waiting, pod.Detail)
		}
		return NewFault("pod-not-scheduled", "the scheduler does not place an ordinary pod on the node").Unmet(Waiting, pod.Detail)
	})
}

var reachFaults = map[probed.Reach]Fault{
	probed.Refused:  NewFault("api-service-refused", "connections to the kubernetes Service are refused"),
	probed.NoRoute:  NewFault("api-service-no-route", "the host has no route to the kubernetes Service"),
	probed.TimedOut: NewFault("api-service-times-out", "connections to the kubernetes Service time out"),
	probed.Stalled:  NewFault("api-service-stalls", "connections to the kubernetes Service open and then stall"),
	probed.Broken:   NewFault("api-service-breaks", "connections to the kubernetes Service break before an answer"),
}

func serviceNetwork(host state.Host) Verdict {
	return onObserved(host.Seen.ServiceNetwork, func(attempts []probed.Attempt) Verdict {
		if len(attempts) == 0 {
			return NoAttempt.Unmet(Unknown)
		}
		first := slices.IndexFunc(attempts, func(a probed.Attempt) bool { return a.Reach != probed.Answered })
		if first < 0 {
			return holds
		}
		// A joining node's rules may still be on their way; a settled one has no such excuse.
		status := Blocked
		if host.Settled {
			status = Terminal
		}
		failed := attempts[first]
		// One answer after a failure shows that the path is there, whatever the failure looked like.
		if slices.ContainsFunc(attempts[first:], func(a probed.Attempt) bool { return a.URL == failed.URL && a.Reach == probed.Answered }) {
			return NewFault("api-service-intermittent", "some connections to the kubernetes Service fail, and others succeed").
				Unmet(status,
					failed.URL+": "+probed.Tally(attempts), "one of the Service's backends may be dead, or the node's rules for it stale")
		}
		return reachFaults[failed.Reach].Unmet(status, failed.URL+": "+probed.Tally(attempts))
	})
}
