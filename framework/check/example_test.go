package check_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/statetest"
)

// A check is a pure function, so it can be tried on a cluster that is built in memory.
func ExampleCheck() {
	hasZone := check.Check{Stage: stage.CloudProvider, Judge: check.OnNode(func(host state.Host) check.Verdict {
		if host.Node.Labels[corev1.LabelTopologyZone] == "" {
			return check.Unmet(check.Waiting, "the Node has no zone")
		}
		return check.Met()
	})}

	cluster := statetest.Healthy(3)
	fmt.Println(hasZone.Judge(cluster.Find(state.Named(statetest.Node(1).Name))).Cause)
	fmt.Println(hasZone.Judge(cluster.Find(state.Named("unknown"))).Cause)
	// Output:
	// the Node has no zone
	// it has no Node
}

// A host's Cluster lets a check compare the host with the others.
func ExampleCheck_amongOtherHosts() {
	hasOwnAddress := check.Check{Stage: stage.CloudProvider, Judge: check.OnNode(func(host state.Host) check.Verdict {
		own := state.Addresses(host.Node.Status.Addresses, corev1.NodeInternalIP)
		for _, other := range host.Cluster.Hosts() {
			if other.Node == nil || other.Name == host.Name || !state.IsLinux(other.Node) {
				continue
			}
			for _, address := range state.Addresses(other.Node.Status.Addresses, corev1.NodeInternalIP) {
				if slices.Contains(own, address) {
					return check.Unmet(check.Waiting, "another node has its InternalIP")
				}
			}
		}
		return check.Met()
	})}

	cluster := statetest.Healthy(3)
	first, second := statetest.Node(1), statetest.Node(2)
	second.Status.Addresses = first.Status.Addresses
	cluster.Nodes[second.Name] = second
	fmt.Println(hasOwnAddress.Judge(cluster.Find(state.Named(first.Name))).Cause)
	// Output: another node has its InternalIP
}

// A probe that has no answer gives an unknown verdict, and so never a regression.
func ExamplePolled() {
	clockSynchronised := check.Polled(stage.Ready, "clock",
		func(ctx context.Context, access check.Access, _ state.Host) (string, error) {
			return access.OnHost(ctx, "timedatectl show --property=NTPSynchronized --value")
		},
		func(_ state.Host, answer string) check.Verdict {
			if strings.TrimSpace(answer) != "yes" {
				return check.Unmet(check.Waiting, "the host's clock is not synchronised")
			}
			return check.Met()
		})

	for _, seen := range []state.Observed[any]{{Value: "no\n"}, {Unavailable: "the pod never ran"}} {
		host := state.Host{Seen: state.Observations{Polled: map[string]*state.Observed[any]{"clock": &seen}}}
		verdict := clockSynchronised.Judge(host)
		fmt.Println(verdict.Cause, verdict.Status == check.Unknown)
	}
	// Output:
	// the host's clock is not synchronised false
	// the probe gave no result true
}

func ExampleInvariant() {
	keepsKubelet := check.Invariant{Name: "keeps-kubelet", Stage: stage.Identity, Judge: func(before, now state.Host) check.Verdict {
		if now.Node != nil && now.Node.Status.NodeInfo.KubeletVersion != before.Node.Status.NodeInfo.KubeletVersion {
			return check.Unmet(check.Terminal, "a bystander has another kubelet")
		}
		return check.Met()
	}}

	before := statetest.Healthy(3).Find(state.Named(statetest.Node(1).Name))
	now := before
	now.Node = before.Node.DeepCopy()
	now.Node.Status.NodeInfo.KubeletVersion = "another"
	fmt.Println(keepsKubelet.Judge(before, now).Cause)
	// Output: a bystander has another kubelet
}
