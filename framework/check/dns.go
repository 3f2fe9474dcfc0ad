package check

import (
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

func dns(host state.Host) Verdict {
	return onObserved(host.Seen.DNS, func(attempts []probed.Attempt) Verdict {
		var silent, patchy []probed.Way
		var details []string
		for _, way := range []probed.Way{probed.OverUDP, probed.OverTCP} {
			made := slices.DeleteFunc(slices.Clone(attempts), func(a probed.Attempt) bool { return a.Way != way })
			if len(made) == 0 {
				return NoAttempt.Unmet(Unknown)
			}
			details = append(details, made[0].URL+", looked up over "+string(way)+": "+probed.Tally(made))
			switch resolved := slices.DeleteFunc(slices.Clone(made), func(a probed.Attempt) bool { return a.Reach == probed.Unresolved }); {
			case len(resolved) == 0:
				silent = append(silent, way)
			case len(resolved) < len(made):
				patchy = append(patchy, way)
			}
		}
		switch left := justLeft(host); {
		case left != "" && len(silent)+len(patchy) > 0:
			return NewFault("dns-node-just-left", "lookups fail, and a node that may have run a DNS pod has just left").
				Unmet(Unknown, append(details, left+" has left, and its pods stay backends of their Services until they are collected")...)
		case len(silent) > 0:
			status := Waiting // A joining node's rules may still be on their way.
			if host.Settled {
				status = Blocked
			}
			return dnsSilentOver(silent).Unmet(status, details...)
		case len(patchy) > 0:
			// This gets the stage's whole timeout, as a DNS pod stays a backend for a while after its host has died.
			return NewFault("dns-intermittent", "some lookups in cluster DNS fail, and others succeed").
				Unmet(Waiting, append(details, "one of the DNS Service's backends may be dead, or the node's rules for it stale")...)
		case slices.ContainsFunc(attempts, func(a probed.Attempt) bool { return a.Reach != probed.Answered }):
			return NewFault("resolved-service-unreachable", "a pod resolves the name of the kubernetes Service, and does not reach it").
				Unmet(Waiting, details...)
		}
		return holds
	})
}

func dnsSilentOver(ways []probed.Way) Fault {
	switch {
	case len(ways) > 1:
		return NewFault("dns-silent", "cluster DNS does not answer a pod over UDP or TCP")
	case ways[0] == probed.OverUDP:
		return NewFault("dns-silent-over-udp", "cluster DNS does not answer a pod over UDP")
	}
	return NewFault("dns-silent-over-tcp", "cluster DNS does not answer a pod over TCP")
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
