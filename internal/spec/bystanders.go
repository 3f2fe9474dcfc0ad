package spec

import (
	"context"
	"errors"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/premise"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// Bystanders are the nodes that a scenario is not meant to affect, as they were before it.
type Bystanders struct {
	env   *Env
	nodes []*corev1.Node
	// resting holds the Nodes of the run's own idle workers, by Machine.
	resting map[string]*corev1.Node
	sets    []machinev1.MachineSet
}

// NoteBystanders records the nodes. Unless that is known already, it first proves that they
// reach the service network, so that what was broken before is not blamed on the scenario.
func (e *Env) NoteBystanders(ctx context.Context, provenReachable bool) (*Bystanders, error) {
	sets, err := e.machineSets(ctx)
	if err != nil {
		return nil, err
	}
	b := &Bystanders{env: e, nodes: e.LinuxNodes(), resting: map[string]*corev1.Node{}, sets: sets}
	for _, machine := range e.stock.Resting() {
		b.resting[machine] = e.site.Timeline.Find(state.OfMachine(machine)).Node
	}
	if e.stock.Joining() {
		e.Observe("a worker that was ordered earlier is still joining")
	}
	if !provenReachable {
		if _, err := e.sweep(ctx, b.nodes); err != nil {
			return nil, &Setup{"start from a working service network", err}
		}
	}
	return b, nil
}

func (e *Env) machineSets(ctx context.Context) ([]machinev1.MachineSet, error) {
	if !e.site.Cluster.Serves(machinev1.GroupName) {
		return nil, nil
	}
	sets, err := e.site.Cluster.MachineAPI.MachineSets(cluster.MachineNamespace).List(ctx, metav1.ListOptions{})
	if cluster.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("listing MachineSets: %w", err)
	}
	return sets.Items, nil
}

// Check gives the last change, such as a removal, the settling time to show its effects, and then
// checks that no other node was removed, rebooted, stopped being Ready or lost the service network.
// It reports whether every node that the cluster now has was seen to reach that network.
func (b *Bystanders) Check(ctx context.Context) (allReachable bool, err error) {
	e := b.env
	// A scenario that ends by seeing its worker stay healthy has waited that long already.
	if err := cluster.Sleep(ctx, e.settle-e.site.Timeline.QuietFor()); err != nil {
		return false, err
	}
	var stayed []*corev1.Node
	var errs []error
	for _, node := range b.nodes {
		if e.borrows(node.Name) {
			continue
		}
		removed, err := b.checkOther(ctx, node)
		if errs = append(errs, err); !removed && err == nil {
			stayed = append(stayed, node)
		}
	}
	for _, machine := range e.stock.Resting() {
		// Its network is proven by the scenario that takes it.
		if node := b.resting[machine]; node != nil && !slices.Contains(e.taken, machine) {
			errs = append(errs, e.review(ctx, b.undisturbed(ctx, node), e.hostDeleted, b.maintained))
		}
	}
	// One node's excuse does not spare the rest their probe.
	if failure, stuck := errors.AsType[*wait.Failure](wait.Merge(errs)); stuck && !failure.Inconclusive {
		return false, failure
	}
	if err := e.renewNamespace(ctx); err != nil {
		return false, err
	}
	sweep, err := e.sweep(ctx, stayed)
	if err != nil {
		e.Observe("the other nodes afterwards:\n%s", sweep.Table)
	}
	if err = wait.Merge(append(errs, e.review(ctx, err, e.namespaceDeleted))); err != nil {
		return false, err
	}
	e.Observe("the %d other nodes kept their boot and stayed Ready, and %d were seen to reach the service network", len(stayed), sweep.Probed)
	newcomer := func(node *corev1.Node) bool {
		return !slices.ContainsFunc(b.nodes, func(known *corev1.Node) bool { return known.UID == node.UID })
	}
	return sweep.Probed == len(stayed) && !slices.ContainsFunc(e.LinuxNodes(), newcomer), nil
}

// checkOther judges one of the cluster's own nodes. Its removal by an autoscaler, a scale-down or a spot market is no finding.
func (b *Bystanders) checkOther(ctx context.Context, node *corev1.Node) (removed bool, err error) {
	e, baseline := b.env, b.env.premises.baseline
	if err = b.undisturbed(ctx, node); err == nil {
		return false, nil
	}
	// A spot instance stops some time before anything in the cluster says that it was taken away.
	limited, cancel := context.WithTimeout(ctx, e.site.Budgets[stage.Ready])
	defer cancel()
	_ = e.site.Timeline.Until(limited, func(c *state.Cluster) bool { // If nothing ever does, the finding stands.
		now := c.Nodes[node.Name]
		return !baseline.IsSpot(c, node) || now == nil || state.IsReady(now) || baseline.Removal(c, node, nil) != ""
	})
	sets, readErr := e.machineSets(ctx)
	if readErr != nil {
		return false, readErr
	}
	var how string
	e.site.Timeline.Read(func(c *state.Cluster) { how = baseline.Removal(c, node, premise.Shrunk(b.sets, sets)) })
	if how != "" {
		e.Observe("%s left the cluster meanwhile, which is no finding: %s", node.Name, how)
		return true, nil
	}
	return false, e.review(ctx, err, b.maintained, b.deletedByHand)
}

func (b *Bystanders) undisturbed(ctx context.Context, node *corev1.Node) error {
	checks := judge.Undisturbed(b.env.premises.baseline.Lapses(node))
	_, err := b.env.site.Quiet().Await(ctx, wait.Request{Target: state.Existing(node), Checks: checks})
	return err
}

func (b *Bystanders) maintained(_ context.Context, f failed) (act *premise.Act, _ error) {
	if f.host.Former != nil {
		b.env.site.Timeline.Read(func(c *state.Cluster) { act = b.env.premises.baseline.Maintenance(c, f.host.Former) })
	}
	return act, nil
}

// deletedByHand finds the deletion of another node's Machine that no controller had a reason for.
func (b *Bystanders) deletedByHand(ctx context.Context, f failed) (*premise.Act, error) {
	var machine *machinev1.Machine
	var node *corev1.Node
	if f.host.Former != nil {
		b.env.site.Timeline.Read(func(c *state.Cluster) { machine, node = b.env.premises.baseline.HealthyWhenDeleted(c, f.host.Former) })
	}
	if machine == nil {
		return nil, nil
	}
	checks, err := b.env.site.ActiveHealthChecks(ctx, machine)
	if err != nil {
		return nil, err
	}
	return premise.MachineDeleted(machine, node, checks), nil
}
