package judge

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/state"
)

const uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

func registered(host state.Host) Verdict {
	switch {
	case host.Node != nil || host.Lost != nil:
		return holds
	case host.Former != nil:
		return verdict(Waiting, "the kubelet has not registered its Node again")
	}
	return verdict(Waiting, "no Node has appeared under the host's name")
}

// HasCloudProvider reports whether a cloud controller initialises and deletes the platform's Nodes.
func HasCloudProvider(platform configv1.PlatformType) bool {
	return platform == configv1.AWSPlatformType || platform == configv1.AzurePlatformType || platform == configv1.VSpherePlatformType
}

func cloudProvider(host state.Host) Verdict {
	switch {
	case !HasCloudProvider(host.Cluster.Platform):
		return notApplicable
	case host.Lost != nil && host.Node == nil:
		return verdict(Terminal, "its Node appeared and was then deleted",
			"the cloud provider deletes a Node that is not Ready when it cannot find the VM", providerView(host))
	case host.Node == nil:
		return verdict(Waiting, "it has no Node")
	case slices.ContainsFunc(host.Node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == uninitializedTaint }):
		return verdict(Waiting, "the cloud provider has not initialised the Node", "it still has the taint "+uninitializedTaint, providerView(host))
	case host.Node.Spec.ProviderID == "":
		return verdict(Waiting, "the Node has no providerID")
	}
	return holds
}

func machineLink(host state.Host) Verdict {
	machine, annotation := host.Machine, host.Node.Annotations[state.MachineAnnotation]
	switch {
	case host.MachineName == "":
		return notApplicable
	case machine == nil:
		return verdict(Hopeless, "the Node's Machine does not exist", "Machine "+host.MachineName)
	case state.NodeRef(machine) != host.Node.Name:
		return verdict(Waiting, "the Machine does not point at its Node", fmt.Sprintf("Machine %s has nodeRef %q", machine.Name, state.NodeRef(machine)))
	case annotation != machine.Namespace+"/"+machine.Name:
		return verdict(Waiting, "the Node does not point at its Machine", fmt.Sprintf("%s is %q, and its Machine is %s", state.MachineAnnotation, annotation, machine.Name))
	case state.Phase(machine) != machinev1.PhaseRunning:
		return verdict(Waiting, "the Machine is not Running", fmt.Sprintf("Machine %s is %s", machine.Name, state.Phase(machine)))
	}
	return holds
}

func ready(host state.Host) Verdict {
	if condition := state.ReadyCondition(host.Node); condition.Status != corev1.ConditionTrue {
		return verdict(Waiting, "the Node is not Ready", labelled(condition.Reason, condition.Message))
	}
	cordonedBefore := host.Settled && host.Former != nil && host.Former.Spec.Unschedulable
	if host.Node.Spec.Unschedulable && !cordonedBefore {
		return verdict(Waiting, "the Node is cordoned")
	}
	return holds
}

func identity(host state.Host) Verdict {
	if host.Former == nil {
		return notApplicable
	}
	if host.Settled && host.Node.UID != host.Former.UID {
		return verdict(Terminal, "the Node was replaced by another of the same name", fmt.Sprintf("UID was %s, is %s", host.Former.UID, host.Node.UID))
	}
	was := state.Addresses(host.Former.Status.Addresses, corev1.NodeInternalIP)
	is := state.Addresses(host.Node.Status.Addresses, corev1.NodeInternalIP)
	if len(state.Missing(was, is)) > 0 {
		return verdict(Hopeless, "the Node's address changed", fmt.Sprintf("was %s, is %s", list(was), list(is)))
	}
	return holds
}

func kubeletService(host state.Host) Verdict {
	return onObserved(host.Seen.KubeletService, func(unit state.Unit) Verdict {
		detail := fmt.Sprintf("systemctl says %s, %s", unit.Enabled, unit.Active)
		switch {
		case unit.Enabled != "enabled":
			return verdict(Hopeless, "kubelet.service is not enabled, so it will not survive a reboot", detail)
		case unit.Active != "active":
			return verdict(Waiting, "kubelet.service is not active", detail)
		}
		return holds
	})
}

func workload(host state.Host) Verdict {
	return onObserved(host.Seen.Workload, func(pod state.Workload) Verdict {
		switch {
		case pod.Running:
			return holds
		case pod.Scheduled:
			return verdict(Waiting, "an ordinary pod does not start on the node", pod.Detail)
		}
		return verdict(Waiting, "the scheduler does not place an ordinary pod on the node", pod.Detail)
	})
}

var reachCauses = map[state.Reach]string{
	state.Refused:  "connections to the kubernetes Service are refused",
	state.NoRoute:  "the host has no route to the kubernetes Service",
	state.TimedOut: "connections to the kubernetes Service time out",
	state.Stalled:  "connections to the kubernetes Service open and then stall",
	state.Broken:   "connections to the kubernetes Service break before an answer",
}

func serviceNetwork(host state.Host) Verdict {
	return onObserved(host.Seen.ServiceNetwork, func(attempts []state.Attempt) Verdict {
		if len(attempts) == 0 {
			return verdict(Unknown, "the probe made no attempt")
		}
		first := slices.IndexFunc(attempts, func(a state.Attempt) bool { return a.Reach != state.Answered })
		if first < 0 {
			return holds
		}
		// A joining node's rules may still be on their way; a settled one has no such excuse.
		status := Hopeless
		if host.Settled {
			status = Terminal
		}
		return verdict(status, reachCauses[attempts[first].Reach], attempts[first].URL+": "+Tally(attempts))
	})
}

// Tally counts attempts by how they ended, as in "4 answered 403, 1 timed out".
func Tally(attempts []state.Attempt) string {
	var ends []string
	counts := map[string]int{}
	for _, attempt := range attempts {
		end := string(attempt.Reach)
		if attempt.Reach == state.Answered {
			end = fmt.Sprintf("%s %d", end, attempt.Status)
		}
		if counts[end]++; counts[end] == 1 {
			ends = append(ends, end)
		}
	}
	for i, end := range ends {
		ends[i] = fmt.Sprintf("%d %s", counts[end], end)
	}
	return strings.Join(ends, ", ")
}
