package judge

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/state"
)

// NewBoot holds once the host's Node reports another boot than the given one.
func NewBoot(before string) func(state.Host) Verdict {
	return onNode(func(host state.Host) Verdict {
		if host.Node.Status.NodeInfo.BootID != before {
			return holds
		}
		return verdict(Waiting, "the host has not reported a new boot",
			"its Node still has boot ID "+before, "the host is down, or its kubelet did not start or now has another host name", providerView(host))
	})
}

// Missed holds once the cluster has noticed that the boot with the given ID is over.
func Missed(boot string) func(state.Host) Verdict {
	return func(host state.Host) Verdict {
		if host.Node == nil || !state.IsReady(host.Node) || host.Node.Status.NodeInfo.BootID != boot {
			return holds
		}
		return verdict(Waiting, "the Node is still Ready although its host is off")
	}
}

// Kept holds for as long as the Node of a host that is off has not been deleted.
func Kept(host state.Host) Verdict {
	if host.Node == nil || host.Node.UID != host.Former.UID {
		return verdict(Terminal, "the Node was deleted while its host was off", providerView(host))
	}
	return holds
}

// NewKubelet holds once a pod has seen another invocation of kubelet.service than the given one.
// Only a kubelet that serves its Node can run that pod, so silence is a finding.
func NewKubelet(before string) func(state.Host, state.Observed[string]) Verdict {
	return func(_ state.Host, seen state.Observed[string]) Verdict {
		switch {
		case seen.Futile:
			return onObserved(&seen, nil)
		case seen.Blind == "" && seen.Value != "" && seen.Value != before:
			return holds
		}
		return verdict(Waiting, "no new kubelet has taken over the node",
			"the kubelet did not restart, or it now has another host name", seen.Blind)
	}
}

// Survived holds if a pod still runs the container that it ran before. The pod is nil once it is gone.
func Survived(before *corev1.Pod) func(state.Host, state.Observed[*corev1.Pod]) Verdict {
	const cause = "a running pod did not survive"
	return func(_ state.Host, seen state.Observed[*corev1.Pod]) Verdict {
		return onObserved(&seen, func(now *corev1.Pod) Verdict {
			if now == nil || now.DeletionTimestamp != nil {
				// A kubelet can end a pod's containers, but deletes no pod that nobody has asked to go.
				return Verdict{Status: Terminal, Excused: true, Cause: "somebody else removed the scenario's pod", Details: []string{"pod " + before.Name + " was deleted"}}
			}
			if now.Status.Phase != corev1.PodRunning || !slices.Equal(running(before), running(now)) {
				return verdict(Terminal, cause, fmt.Sprintf("pod %s is %s; it ran %s and runs %s", now.Name, now.Status.Phase, list(running(before)), list(running(now))))
			}
			return holds
		})
	}
}

func running(pod *corev1.Pod) (containers []string) {
	for _, status := range pod.Status.ContainerStatuses {
		if status.State.Running != nil {
			containers = append(containers, status.ContainerID)
		}
	}
	return containers
}

// Renewed holds once the kubelet's newest serving CSR is none of the earlier ones, and is issued.
func Renewed(earlier []*state.CSR) func(state.Host) Verdict {
	return onNode(func(host state.Host) Verdict {
		newest := NewestServingCSR(host)
		if newest == nil || slices.ContainsFunc(earlier, func(csr *state.CSR) bool { return csr.Name == newest.Name }) {
			return verdict(Waiting, "the kubelet has not asked for a new serving certificate")
		}
		return servingCSR(host)
	})
}

// NewInstance holds unless a rebuilt host's Node has the providerID of the one that it replaces.
func NewInstance(old *corev1.Node) func(state.Host) Verdict {
	return func(host state.Host) Verdict {
		v := cloudProvider(host)
		if v.Status == Holds && host.Node.Spec.ProviderID == old.Spec.ProviderID {
			return verdict(Terminal, "the new Node has the providerID of the host that it replaces", old.Spec.ProviderID)
		}
		return v
	}
}
