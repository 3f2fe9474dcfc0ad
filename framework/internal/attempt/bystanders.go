package attempt

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// Bystanders are the nodes that a scenario is not meant to affect, as they were before it.
type Bystanders struct {
	attempt *Attempt
	nodes   []*corev1.Node
	// resting holds the Nodes of the run's own idle workers, by Machine.
	resting map[string]*corev1.Node
	// before holds the hosts of all those Nodes.
	before map[types.UID]state.Host
	// held holds the stages that each of the cluster's own nodes must still hold afterwards.
	held map[types.UID][]stage.Stage
	// lacking is true if some node failed a probe even before the scenario.
	lacking bool
	last    *LastProbe
}

// LastProbe remembers when every node last passed its probes, so that the next scenario need not begin by probing them again.
// The zero value remembers nothing.
type LastProbe struct {
	passed bool
	// entry was the journal's last one then.
	entry int
	// joining is true if one of the run's workers was on its way then.
	joining bool
}

// stillHolds reports whether nothing has happened to any node since.
func (p LastProbe) stillHolds(a *Attempt) bool {
	quiet := false
	a.Client.Timeline.Read(func(c *state.Cluster) {
		quiet = !slices.ContainsFunc(c.Journal.After(p.entry), func(entry journal.Entry) bool {
			return entry.What != journal.Handover && entry.What != journal.Proof
		})
	})
	// A worker that has finished joining may have harmed the others, which would not be this scenario's doing.
	joined := p.joining && !a.Workers.Joining()
	return p.passed && quiet && !joined
}

// NoteBystanders records the nodes. Unless the last probe still holds, it first probes
// them, so that what was broken before is not blamed on the scenario.
func (a *Attempt) NoteBystanders(ctx context.Context, last *LastProbe, shared *Baseline) (*Bystanders, error) {
	b := &Bystanders{
		attempt: a, last: last, nodes: a.LinuxNodes(), resting: map[string]*corev1.Node{},
		before: map[types.UID]state.Host{}, held: map[types.UID][]stage.Stage{},
	}
	for _, machine := range a.Workers.Resting() {
		b.resting[machine] = a.Client.Timeline.Find(state.OfMachine(machine)).Node
	}
	for _, node := range slices.AppendSeq(slices.Clone(b.nodes), maps.Values(b.resting)) {
		if node != nil {
			host := a.Client.Timeline.Find(state.Existing(node))
			host.Node = node
			b.before[node.UID] = host
		}
	}
	if a.Workers.Joining() {
		a.Observe("a worker that was ordered earlier is still joining")
	}
	b.noteHeldStages()
	proven := last.stillHolds(a)
	*last = LastProbe{}
	if proven {
		return b, nil
	}
	var err error
	shared.share(ctx, b.nodes, func() (flawless bool) {
		_, err = b.probe(ctx, b.nodes, check.DefinitionOf(stage.ServiceNetwork).Check, b.dropUnheldStages)
		return err == nil && !b.lacking
	})
	if err != nil {
		return nil, &Setup{"start from a working service network", err}
	}
	return b, nil
}

// Check gives the last change, such as a removal, the settling time to show its effects. It then judges every change
// since the scenario began, probes the other nodes, and judges the changes once more.
func (b *Bystanders) Check(ctx context.Context) error {
	a := b.attempt
	// A scenario that ends by seeing its worker stay healthy has waited that long already.
	if err := cluster.Sleep(ctx, a.Settle-a.Client.Timeline.QuietFor()); err != nil {
		return err
	}
	// One node's excuse does not spare the rest their probes.
	err := wait.Merge([]error{a.judgeAccount(ctx, everyNode), b.addedInvariants(ctx)})
	if isFinding(err) {
		return err
	}
	if err := a.renewNamespace(ctx); err != nil {
		return err
	}
	stayed := b.stayed()
	probed, probeErr := b.probe(ctx, stayed, stillReachesServices, b.stillHoldStages)
	if probeErr != nil && probed.Table != "" {
		a.Observe("the other nodes afterwards:\n%s", probed.Table)
	}
	// A node that has gone down looks Ready for most of a minute, and its probe waits for it to return.
	accountErr := a.judgeAccount(ctx, everyNode)
	if isFinding(accountErr) {
		return accountErr
	}
	probeErr = a.review(ctx, probeErr, a.namespaceDeleted, a.changedByOthers)
	if err := wait.Merge([]error{accountErr, probeErr, err}); err != nil {
		return err
	}
	kept := "kept their boot and stayed Ready"
	if !a.keeps(check.NotRebooted) || !a.keeps(check.StaysReady) {
		kept = "kept the invariants that are not waived"
	}
	a.Observe("the %d other nodes %s, and %d were seen to reach the service network", len(stayed), kept, probed.Probed)
	newcomer := func(node *corev1.Node) bool { return b.before[node.UID].Node == nil }
	allProbed := probed.Probed == len(stayed) && a.keeps(check.KeepsStages) && !b.lacking
	*b.last = LastProbe{passed: allProbed && !slices.ContainsFunc(a.LinuxNodes(), newcomer), joining: a.Workers.Joining()}
	a.Client.Timeline.Read(func(c *state.Cluster) { b.last.entry = c.Journal.Last })
	return nil
}

// stayed returns the cluster's own nodes that are still there to be probed, and that no change has put out of the question.
func (b *Bystanders) stayed() []*corev1.Node {
	a := b.attempt
	return slices.DeleteFunc(slices.Clone(b.nodes), func(node *corev1.Node) bool {
		now := a.Client.Timeline.Find(state.Existing(node))
		return a.Borrows(node.Name) || now.Node == nil || now.Node.UID != node.UID || facts.OnItsWayOut(now) || a.othersAct(node) != nil
	})
}

// addedInvariants judges those of the suite and the scenario.
func (b *Bystanders) addedInvariants(ctx context.Context) error {
	a := b.attempt
	nodes := slices.DeleteFunc(slices.Clone(b.nodes), func(node *corev1.Node) bool { return a.Borrows(node.Name) })
	for _, machine := range a.Workers.Resting() {
		if node := b.resting[machine]; node != nil && !slices.Contains(a.Taken, machine) {
			nodes = append(nodes, node)
		}
	}
	var errs []error
	for _, node := range nodes {
		var checks []check.Check
		for _, invariant := range a.Invariants {
			if invariant.Judge != nil {
				checks = append(checks, invariant.Since(b.before[node.UID]))
			}
		}
		if len(checks) == 0 || a.removedByOthers(node) {
			continue
		}
		_, err := a.Client.Quiet().Await(ctx, wait.Request{Target: state.Existing(node), Checks: checks})
		errs = append(errs, a.review(ctx, err, a.changedByOthers))
	}
	return wait.Merge(errs)
}
