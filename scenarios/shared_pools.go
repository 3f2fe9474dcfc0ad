package scenarios

import (
	"fmt"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// This file has what several scenarios use to judge the workers of a [scenario.Pool].

const (
	// rolloutFile is on no list of the changes that the daemon applies without a reboot.
	rolloutFile = "/etc/nodelife-rollout"
	// fileText is what the scenarios' files hold.
	fileText = "nodelife"
	// daemonBackoff is the longest that a failing daemon waits between two attempts.
	daemonBackoff = time.Minute
)

// rebootsForFile skips a scenario where the rollout's file would need no reboot.
var rebootsForFile = scenario.RebootsForFile(rolloutFile)

// configWithFile writes fileText to a file.
func configWithFile(file string) scenario.Config {
	return scenario.ConfigOf(scenario.MachineConfigWithFile(file, fileText))
}

// isGiven reports whether a node, which may be nil, has been told to take the config of a pool, which may be nil too.
func isGiven(node *corev1.Node, pool *mcfgv1.MachineConfigPool) bool {
	return node != nil && pool != nil && node.Annotations[state.DesiredConfig] == pool.Spec.Configuration.Name
}

func isDone(node *corev1.Node) bool {
	return node.Annotations[state.ConfigState] == "Done" && node.Annotations[state.CurrentConfig] == node.Annotations[state.DesiredConfig]
}

// doneAgain holds once a daemon that was failing is Done. Until then its fault is notYet.
// The built-in stage would not wait, as a failing daemon seldom recovers by itself.
func doneAgain(now time.Time, notYet check.Fault) check.Check {
	done := check.Check{Stage: stage.MachineConfig, Judge: check.OnNode(func(host state.Host) check.Verdict {
		if !isDone(host.Node) {
			return notYet.Unmet(check.Waiting,
				"the daemon is "+host.Node.Annotations[state.ConfigState], host.Node.Annotations[state.ConfigReason])
		}
		return check.Met()
	})}
	return patientUntil(now.Add(daemonBackoff), done)
}

// sameBoot holds while the node has not rebooted. The fault says what a reboot would mean.
func sameBoot(boot string, rebooted check.Fault) check.Check {
	return check.Check{Stage: stage.Identity, Judge: check.OnNode(func(host state.Host) check.Verdict {
		if now := host.Node.Status.NodeInfo.BootID; now != boot {
			return rebooted.Unmet(check.Terminal, fmt.Sprintf("boot ID was %s, is %s", boot, now))
		}
		return silent
	})}
}
