package spec

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// Bystanders are the nodes that a scenario is not meant to affect, as they were before it.
type Bystanders struct {
	env   *Env
	nodes []*corev1.Node
	// resting holds the Nodes of the run's own idle workers, by Machine.
	resting map[string]*corev1.Node
	lapses  map[types.UID][]state.Lapse
}

// NoteBystanders records the nodes. Unless that is known already, it first proves that they
// reach the service network, so that what was broken before is not blamed on the scenario.
func (e *Env) NoteBystanders(ctx context.Context, provenReachable bool) (*Bystanders, error) {
	b := &Bystanders{env: e, nodes: e.LinuxNodes(), resting: map[string]*corev1.Node{}}
	for _, machine := range e.stock.Resting() {
		b.resting[machine] = e.site.Timeline.Find(state.OfMachine(machine)).Node
	}
	if e.stock.Joining() {
		e.Observe("a worker that was ordered earlier is still joining")
	}
	e.site.Timeline.Read(func(c *state.Cluster) { b.lapses = maps.Clone(c.Lapses) })
	if !provenReachable {
		if _, err := e.sweep(ctx, b.nodes); err != nil {
			return nil, &Setup{"start from a working service network", err}
		}
	}
	return b, nil
}

// Check gives the last change, such as a removal, the settling time to show its effects, and then
// checks that no other node was removed, rebooted, stopped being Ready or lost the service network.
func (b *Bystanders) Check(ctx context.Context) error {
	e := b.env
	// A scenario that ends by seeing its worker stay healthy has waited that long already.
	if err := cluster.Sleep(ctx, e.settle-e.site.Timeline.QuietFor()); err != nil {
		return err
	}
	nodes := slices.DeleteFunc(slices.Clone(b.nodes), func(node *corev1.Node) bool { return e.borrowed[node.Name] })
	watched := slices.Clone(nodes)
	for _, machine := range e.stock.Resting() {
		// Its network is proven by the scenario that takes it.
		if node := b.resting[machine]; node != nil && !slices.Contains(e.taken, machine) {
			watched = append(watched, node)
		}
	}
	var errs []error
	for _, node := range watched {
		_, err := e.site.Quiet().Await(ctx, wait.Request{Target: state.Existing(node), Checks: judge.Undisturbed(len(b.lapses[node.UID]))})
		errs = append(errs, err)
	}
	if err := wait.Merge(errs); err != nil {
		return err
	}
	sweep, err := e.sweep(ctx, nodes)
	if err != nil {
		e.Observe("the other nodes afterwards:\n%s", sweep.Table)
		return err
	}
	e.Observe("the %d other nodes kept their boot, stayed Ready and reach the service network", len(nodes))
	return nil
}
