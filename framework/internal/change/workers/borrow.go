package workers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Loan is an existing worker that may be drained and disturbed.
type Loan struct {
	Node *corev1.Node
	// Why says what made it the choice, and what disturbing it costs.
	Why string
}

// Borrowable returns the named worker, or else the one that costs least to disturb. It is never one whose pods would
// lose data or work. A scenario that deletes the worker's Node gets none that has a finalizer.
func Borrowable(ctx context.Context, client *change.Client, name string, deletesNode bool) (Loan, error) {
	nodes := client.Timeline.Nodes(func(*corev1.Node) bool { return true })
	volumes, err := boundVolumes(ctx, client, nodes)
	if err != nil {
		return Loan{}, err
	}
	var names, reasons []string
	var costs []cost
	for _, node := range nodes {
		names = append(names, node.Name)
		if node.Name != name && (name != "" || !facts.IsWorker(node)) {
			continue
		}
		var why string
		client.Timeline.Read(func(c *state.Cluster) { why = protected(c, node) })
		if why == "" && deletesNode && len(node.Finalizers) > 0 {
			why = fmt.Sprintf("has the finalizer %s, whose controller would take the deletion of the Node for the end of the host",
				strings.Join(node.Finalizers, ", "))
		}
		var price cost
		if why == "" {
			if price, why, err = costOf(ctx, client, node, volumes[node.Name], deletesNode); err != nil {
				return Loan{}, err
			}
		}
		if why != "" {
			reasons = append(reasons, node.Name+" "+why)
			continue
		}
		costs = append(costs, price)
		if price.isNothing() {
			break // None could be cheaper, and a large cluster has many more.
		}
	}
	switch {
	case len(costs) > 0 && name != "":
		return Loan{costs[0].node, "--node names it, and it has " + costs[0].String()}, nil
	case len(costs) > 0:
		cheapest := slices.MinFunc(costs, compareCosts)
		return Loan{cheapest.node, "no other worker that can be spared costs less to disturb: it has " + cheapest.String()}, nil
	case name == "":
		return Loan{}, platform.NotApplicable("no worker can be spared: %s", strings.Join(reasons, "; "))
	case len(reasons) == 0:
		return Loan{}, fmt.Errorf("--node names no Node: there is no %q; did you mean %q?", name, text.Nearest(name, names))
	}
	return Loan{}, fmt.Errorf("--node names a node that is never disturbed: %s", reasons[0])
}

// protected says why a node must be left alone, or returns "".
func protected(c *state.Cluster, node *corev1.Node) string {
	pool, _ := c.PoolOf(node)
	switch {
	case facts.IsControlPlane(node):
		return "is a control-plane node"
	case !state.IsLinux(node):
		return "is a Windows node"
	case !slices.Equal(facts.Roles(node.Labels), []string{"worker"}) || (len(c.Pools) > 0 && (pool == nil || pool.Name != "worker")):
		// Without its labels it would fall into the worker pool, which would drain and reboot it.
		return "is not a plain member of the worker pool"
	case runsRHEL(node):
		return "runs RHEL, not CoreOS"
	case !slices.ContainsFunc(state.Sorted(c.Nodes), func(other *corev1.Node) bool { return other.Name != node.Name && takesWork(other) }):
		return "is the last worker that can take pods"
	case node.Spec.Unschedulable:
		return "is cordoned"
	case facts.Pressure(node) != "":
		return fmt.Sprintf("has %s, and rejects pods", facts.Pressure(node))
	case node.Labels[state.MarkLabel] != "":
		return "was added by nodelife"
	}
	host := c.Find(state.Existing(node))
	if facts.OnItsWayOut(host) {
		return "is being removed"
	}
	healthy := check.Strictly(stage.Instance, stage.CloudProvider, stage.MachineLink, stage.Ready, stage.ServingCSR, stage.MachineConfig)
	for _, stageCheck := range healthy {
		if verdict := stageCheck.Judge(host); !verdict.Met() {
			return "is already unhealthy: " + verdict.Cause
		}
	}
	return ""
}

func takesWork(node *corev1.Node) bool {
	_, disposable := node.Labels[state.MarkLabel]
	repels := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule
	})
	return facts.IsWorker(node) && state.IsReady(node) && !node.Spec.Unschedulable && !repels && !disposable
}

func runsRHEL(node *corev1.Node) bool {
	image := node.Status.NodeInfo.OSImage
	return strings.Contains(image, "Red Hat Enterprise Linux") && !strings.Contains(image, "CoreOS")
}

// LacksMachineSet reports whether the cluster has no MachineSet to clone, so that the suite must boot its hosts itself.
func LacksMachineSet(ctx context.Context, client *change.Client) bool {
	_, err := client.SourceMachineSet(ctx)
	_, lacks := errors.AsType[*platform.NotApplicableError](err)
	return lacks
}
