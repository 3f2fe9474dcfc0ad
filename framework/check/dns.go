package check

import (
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

func dns(host state.Host) Verdict {
	return onObserved(host.Seen.DNS, func(attempts []probed.Attempt) Verdict {
		var silent, patchy, details []string
		for _, way := range []probed.Way{probed.OverUDP, probed.OverTCP} {
			made := slices.DeleteFunc(slices.Clone(attempts), func(a probed.Attempt) bool { return a.Way != way })
			if len(made) == 0 {
				return Unmet(Unknown, "the probe made no attempt")
			}
			details = append(details, made[0].URL+", looked up over "+string(way)+": "+probed.Tally(made))
			switch resolved := slices.DeleteFunc(slices.Clone(made), func(a probed.Attempt) bool { return a.Reach == probed.Unresolved }); {
			case len(resolved) == 0:
				silent = append(silent, string(way))
			case len(resolved) < len(made):
				patchy = append(patchy, string(way))
			}
		}
		switch left := justLeft(host); {
		case left != "" && len(silent)+len(patchy) > 0:
			return Unmet(Unknown, "lookups fail, and a node that may have run a DNS pod has just left",
				append(details, left+" has left, and its pods stay backends of their Services until they are collected")...)
		case len(silent) > 0:
			status := Waiting // A joining node's rules may still be on their way.
			if host.Settled {
				status = Blocked
			}
			return Unmet(status, "cluster DNS does not answer a pod over "+strings.Join(silent, " or "), details...)
		case len(patchy) > 0:
			// This gets the stage's whole timeout, as a DNS pod stays a backend for a while after its host has died.
			return Unmet(Waiting, "some lookups in cluster DNS fail, and others succeed",
				append(details, "one of the DNS Service's backends may be dead, or the node's rules for it stale")...)
		case slices.ContainsFunc(attempts, func(a probed.Attempt) bool { return a.Reach != probed.Answered }):
			return Unmet(Waiting, "a pod resolves the name of the kubernetes Service, and does not reach it", details...)
		}
		return holds
	})
}

// podsCollected is how long Kubernetes may take to delete the pods of a Node that has gone, and half a minute for the probe's next look.
const podsCollected = 90 * time.Second

// justLeft names another node whose DNS pod may have gone with it and may still be a backend, or returns "".
// The run's own workers have a taint that keeps DNS pods off them.
func justLeft(host state.Host) string {
	for _, node := range host.Cluster.DeletedNodes {
		recent := host.Cluster.Clock().Sub(host.Cluster.DeletedAt[node.UID]) < podsCollected
		if recent && node.Name != host.Name && !facts.HasTaint(node, state.MarkLabel) {
			return node.Name
		}
	}
	for _, machine := range state.Sorted(host.Cluster.Machines) {
		node := host.Cluster.Nodes[state.NodeRef(machine)]
		if leaving(machine) && pastDrain(machine) && node != nil && node.Name != host.Name && !facts.HasTaint(node, state.MarkLabel) {
			return node.Name // Its instance goes before its Node does.
		}
	}
	return ""
}
