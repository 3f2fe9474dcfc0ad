package attempt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/judge"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Bystanders are the nodes that a scenario is not meant to affect, as they were before it.
type Bystanders struct {
	attempt *Attempt
	nodes   []*corev1.Node
	// resting holds the Nodes of the run's own idle workers, by Machine.
	resting map[string]*corev1.Node
	sets    []machinev1.MachineSet
	// before holds the hosts of all those Nodes.
	before map[types.UID]state.Host
}

// NoteBystanders records the nodes. Unless that is known already, it first proves that they
// reach the service network, so that what was broken before is not blamed on the scenario.
func (a *Attempt) NoteBystanders(ctx context.Context, provenReachable bool) (*Bystanders, error) {
	sets, err := a.machineSets(ctx)
	if err != nil {
		return nil, err
	}
	b := &Bystanders{attempt: a, before: map[types.UID]state.Host{}, nodes: a.LinuxNodes(), resting: map[string]*corev1.Node{}, sets: sets}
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
	if !provenReachable && a.keeps(check.ReachesServices) {
		if _, err := a.ProbeAPIService(ctx, b.nodes); err != nil {
			return nil, &Setup{"start from a working service network", err}
		}
	}
	return b, nil
}

func (a *Attempt) machineSets(ctx context.Context) ([]machinev1.MachineSet, error) {
	if !a.Client.Cluster.Serves(machinev1.GroupName) {
		return nil, nil
	}
	sets, err := a.Client.Cluster.MachineAPI.MachineSets(state.MachineNamespace).List(ctx, metav1.ListOptions{})
	if cluster.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("listing MachineSets: %w", err)
	}
	return sets.Items, nil
}

// Check gives the last change, such as a removal, the settling time to show its effects, and then
// checks the invariants on every other node.
// It reports whether every node that the cluster now has was seen to reach that network.
func (b *Bystanders) Check(ctx context.Context) (allReachable bool, err error) {
	a := b.attempt
	// A scenario that ends by seeing its worker stay healthy has waited that long already.
	if err := cluster.Sleep(ctx, a.Settle-a.Client.Timeline.QuietFor()); err != nil {
		return false, err
	}
	var stayed []*corev1.Node
	var errs []error
	for _, node := range b.nodes {
		if a.Borrows(node.Name) {
			continue
		}
		removed, err := b.checkOther(ctx, node)
		if errs = append(errs, err); !removed && err == nil && a.Client.Timeline.Find(state.Existing(node)).Node != nil {
			stayed = append(stayed, node)
		}
	}
	for _, machine := range a.Workers.Resting() {
		// Its network is proven by the scenario that takes it.
		if node := b.resting[machine]; node != nil && !slices.Contains(a.Taken, machine) {
			errs = append(errs, a.review(ctx, b.undisturbed(ctx, node), a.hostDeleted, b.maintained))
		}
	}
	// One node's excuse does not spare the rest their probe.
	if failure, stuck := errors.AsType[*wait.Failure](wait.Merge(errs)); stuck && !failure.Inconclusive {
		return false, failure
	}
	if !a.keeps(check.ReachesServices) {
		return false, wait.Merge(errs)
	}
	if err := a.renewNamespace(ctx); err != nil {
		return false, err
	}
	probed, err := a.probeAPIService(ctx, stayed, stillReachesServices)
	if err != nil {
		a.Observe("the other nodes afterwards:\n%s", probed.Table)
	}
	if err = wait.Merge(append(errs, a.review(ctx, err, a.namespaceDeleted))); err != nil {
		return false, err
	}
	kept := "kept their boot and stayed Ready"
	if !a.keeps(check.NotRebooted) || !a.keeps(check.StaysReady) {
		kept = "kept the invariants that are not waived"
	}
	a.Observe("the %d other nodes %s, and %d were seen to reach the service network", len(stayed), kept, probed.Probed)
	newcomer := func(node *corev1.Node) bool {
		return !slices.ContainsFunc(b.nodes, func(known *corev1.Node) bool { return known.UID == node.UID })
	}
	return probed.Probed == len(stayed) && !slices.ContainsFunc(a.LinuxNodes(), newcomer), nil
}

// checkOther judges one of the cluster's own nodes. Its removal by an autoscaler, a scale-down or a spot market is no finding.
func (b *Bystanders) checkOther(ctx context.Context, node *corev1.Node) (removed bool, err error) {
	a, baseline := b.attempt, b.attempt.premises.baseline
	if err = b.undisturbed(ctx, node); err == nil {
		return false, nil
	}
	// A spot instance stops some time before anything in the cluster says that it was taken away.
	limited, cancel := context.WithTimeout(ctx, a.Client.Timeouts[stage.Ready])
	defer cancel()
	_ = a.Client.Timeline.Until(limited, func(c *state.Cluster) bool { // If nothing ever does, the finding stands.
		now := c.Nodes[node.Name]
		return !baseline.IsSpot(c, node) || now == nil || state.IsReady(now) || baseline.Removal(c, node, nil) != ""
	})
	sets, readErr := a.machineSets(ctx)
	if readErr != nil {
		return false, readErr
	}
	var how string
	a.Client.Timeline.Read(func(c *state.Cluster) { how = baseline.Removal(c, node, premise.Shrunk(b.sets, sets)) })
	if how != "" {
		a.Observe("%s left the cluster meanwhile, which is no finding: %s", node.Name, how)
		return true, nil
	}
	return false, a.review(ctx, err, b.maintained, b.deletedByHand)
}

// undisturbed judges the invariants that need no probe.
func (b *Bystanders) undisturbed(ctx context.Context, node *corev1.Node) error {
	var checks []check.Check
	for _, invariant := range b.attempt.Invariants {
		if invariant.Name != check.ReachesServices.Name {
			checks = append(checks, judge.Since(invariant, b.before[node.UID]))
		}
	}
	if len(checks) == 0 {
		return nil
	}
	_, err := b.attempt.Client.Quiet().Await(ctx, wait.Request{Target: state.Existing(node), Checks: checks})
	return err
}

func (a *Attempt) keeps(wanted check.Invariant) bool {
	return slices.ContainsFunc(a.Invariants, func(invariant check.Invariant) bool { return invariant.Name == wanted.Name })
}

func (b *Bystanders) maintained(_ context.Context, f Failed) (act *premise.Act, _ error) {
	if f.Host.NodeBefore != nil {
		b.attempt.Client.Timeline.Read(func(c *state.Cluster) { act = b.attempt.premises.baseline.Maintenance(c, f.Host.NodeBefore) })
	}
	return act, nil
}

// deletedByHand finds the deletion of another node's Machine that no controller had a reason for.
func (b *Bystanders) deletedByHand(ctx context.Context, f Failed) (*premise.Act, error) {
	var machine *machinev1.Machine
	var node *corev1.Node
	if f.Host.NodeBefore != nil {
		b.attempt.Client.Timeline.Read(func(c *state.Cluster) {
			machine, node = b.attempt.premises.baseline.HealthyWhenDeleted(c, f.Host.NodeBefore)
		})
	}
	if machine == nil {
		return nil, nil
	}
	checks, err := b.attempt.Client.ActiveHealthChecks(ctx, machine)
	if err != nil {
		return nil, err
	}
	return premise.MachineDeleted(machine, node, checks), nil
}
