// Package judge is the part of package check that only the framework needs.
package judge

import (
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Package check implements and documents these.
var (
	Pool           = private.Pool.(func(*state.Cluster, *mcfgv1.MachineConfigPool) check.Verdict)
	PoolItself     = private.PoolItself.(func(*mcfgv1.MachineConfigPool) check.Verdict)
	PoolOfSize     = private.PoolOfSize.(func(*mcfgv1.MachineConfigPool, int32) check.Verdict)
	Operator       = private.Operator.(func(*configv1.ClusterOperator) check.Verdict)
	Unavailable    = private.Unavailable.(func(*corev1.Node) string)
	BothCSRsIssued = private.BothCSRsIssued.(func(state.Host) check.Verdict)
)

// Strictly is [check.Of] without the allowance for other people's acts.
func Strictly(stages ...stage.Stage) []check.Check {
	checks := check.Of(stages...)
	for i, tolerant := range checks {
		checks[i] = check.DefinitionOf(tolerant.Stage).Check
	}
	return checks
}

// Definitions returns the built-in stages, in the order of [stage.All].
func Definitions() (definitions []check.Definition) {
	for _, s := range stage.All() {
		definitions = append(definitions, check.DefinitionOf(s))
	}
	return definitions
}

// Command returns the stage's Inspect command for a host, or a general one if the stage has none for that host.
func Command(d check.Definition, host state.Host) string {
	var own string
	if d.Inspect != nil {
		own = d.Inspect(host)
	}
	switch {
	case own != "":
		return own
	case host.Node == nil:
		return "journalctl -b -u kubelet   # on the host's console"
	}
	return "oc describe node " + text.ShellWord(host.Name)
}

// Invariants returns the built-in invariants.
func Invariants() []check.Invariant {
	return []check.Invariant{
		check.StaysReady, check.NotRebooted, check.NotRemoved, check.StaysSchedulable, check.KeepsConfig, check.ReachesServices, check.KeepsStages,
	}
}

// Since returns the check of the invariant for a host that was as before.
func Since(i check.Invariant, before state.Host) check.Check {
	return check.Check{Stage: i.Stage, Judge: func(now state.Host) check.Verdict { return i.Judge(before, now) }}
}
