package scenario

import (
	"context"
	"fmt"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// TakeWorker returns a healthy worker from the scenario's [Source]. It may have served an earlier scenario.
// The cluster's health checks leave it alone until the scenario ends. Other people's pods have been moved off it,
// unless it is borrowed and the scenario sets KeepsPods.
func (e *Env) TakeWorker(ctx context.Context) *Worker {
	ginkgo.GinkgoHelper()
	return e.TakeWorkers(ctx, 1)[0]
}

// TakeWorkers is [Env.TakeWorker] for several, which boot side by side, each in a MachineSet of its own.
func (e *Env) TakeWorkers(ctx context.Context, count int) []*Worker {
	ginkgo.GinkgoHelper()
	defer e.prepareTaken(count)()
	switch {
	case e.attempt.BorrowsExisting:
		return []*Worker{e.borrow(ctx)} // The suite refuses a scenario that declares more than one of these.
	case !e.addsByHand(ctx):
		return e.takeMachines(ctx, count)
	}
	taken := make([]*Worker, count)
	for i := range taken {
		taken[i] = e.boot(ctx, "")
		taken[i].reserve(ctx)
	}
	return taken
}

// prepareTaken counts some workers as taken. Until done is called, a new worker is one of them.
func (e *Env) prepareTaken(more int) (done func()) {
	e.taken += more
	if e.taken > e.scenario.Workers.Takes {
		e.Must("take a worker", fmt.Errorf("the scenario's Workers.Takes is %d, and it asks for more", e.scenario.Workers.Takes))
	}
	e.preparing = true
	return func() { e.preparing = false }
}

// AddWorker starts a new worker from the scenario's [Source], and returns at once, so that the scenario can follow its join.
// For a host without a Machine the suite approves that host's CSRs and no others, as the administrator of a UPI cluster must.
func (e *Env) AddWorker(ctx context.Context) (*Worker, error) {
	ginkgo.GinkgoHelper()
	if e.addsByHand(ctx) {
		return e.boot(ctx, ""), nil
	}
	return e.CloneMachineSet(ctx).ScaleUp(ctx)
}

func (e *Env) addsByHand(ctx context.Context) bool {
	from := e.scenario.Workers.From
	if from == NewMachine || from == DisposableMachine {
		return false
	}
	return from == HostByHand || from == VirtualMachine || workers.LacksMachineSet(ctx, e.client)
}

// MaxWorkers returns how many workers the scenario may have at a time: its Workers.AtOnce,
// or as many of its Workers.UpTo as --max-extra-workers allows.
func (e *Env) MaxWorkers() int { return max(e.scenario.Workers.AtOnce, e.attempt.MaxWorkers) }

// roomFor refuses workers beyond those that the scenario declares.
func (e *Env) roomFor(more int) error {
	held := 0
	for _, set := range e.sets {
		held += set.clone.Size
	}
	for _, entry := range e.client.Ledger.Own() {
		if entry.Host != nil && entry.Scenario == e.scenario.ID {
			held++
		}
	}
	if held+more > e.MaxWorkers() {
		return fmt.Errorf("the scenario's Workers.AtOnce is %d, and it asks for more", e.scenario.Workers.AtOnce)
	}
	return nil
}

func (e *Env) newWorker(target state.Target) *Worker {
	w := &Worker{env: e, target: target}
	e.workers = append(e.workers, w)
	e.attempt.Give(target)
	if !e.preparing {
		e.attempt.Follow(target)
	}
	return w
}

// borrow takes one of the cluster's own workers out of service.
func (e *Env) borrow(ctx context.Context) *Worker {
	const doing = "get a healthy worker to disturb"
	loan, err := workers.Borrowable(ctx, e.client, e.attempt.Node, e.scenario.DeletesNode)
	e.Must(doing, err)
	node := loan.Node
	e.Observe("borrowing %s: %s", node.Name, loan.Why)
	e.Must(doing, e.Await(ctx, state.Existing(node), check.Healthy()...))
	entry, err := e.client.Borrow(ctx, e.scenario.ID, node)
	e.Must(doing, err)
	e.attempt.Borrowed[node.Name] = entry
	if e.scenario.KeepsPods {
		e.Must("cordon the borrowed worker", change.Cordon(ctx, e.client.Cluster.Kube, node.Name))
	} else {
		e.Must("drain the borrowed worker", e.client.Drain(ctx, node))
	}
	w := e.newWorker(state.Existing(node))
	w.node = node
	w.pauseHealthChecks(ctx)
	return w
}

func (e *Env) takeMachines(ctx context.Context, count int) []*Worker {
	taken := make([]*Worker, count)
	for i := range taken {
		clone, err := e.attempt.Workers.Take(ctx, e.attempt.Recorder.Observe)
		e.Must("get a disposable worker", err)
		e.attempt.Taken = append(e.attempt.Taken, clone.Proven...)
		taken[i], err = e.adopt(ctx, clone).ScaleUp(ctx)
		e.Must("add a Machine", err)
	}
	for _, w := range taken {
		w.reserve(ctx)
		if served := w.set.clone.Served; len(served) > 0 {
			e.Observe("%s is healthy after %s, and serves again", w.Name(), strings.Join(served, ", "))
		}
	}
	e.refill(ctx)
	return taken
}

// refill orders workers ahead of need. If that fails, whoever needs one orders it again.
func (e *Env) refill(ctx context.Context) {
	sets, err := e.attempt.Workers.Refill(ctx)
	for _, set := range sets {
		e.Observe("a worker for later use boots meanwhile, in MachineSet %s", set)
	}
	if err != nil && ctx.Err() == nil {
		e.Observe("could not order a worker for later use: %v", err)
	}
}

// boot starts a host without the Machine API. If it is given a name, the host must get that one.
func (e *Env) boot(ctx context.Context, name string) *Worker {
	const doing = "start a host"
	e.Must(doing, e.roomFor(1))
	plan, err := e.client.PlanHost(ctx, name, e.client.Ledger.Mark())
	e.Must(doing, err)
	if name != "" && plan.NodeName != name {
		e.Must(doing, fmt.Errorf("the next spare host is %s, not %s", plan.NodeName, name))
	}
	entry, err := e.client.Provision(ctx, e.scenario.ID, e.Adapter().(platform.Provisioner), plan)
	e.Must(doing, err)
	e.attempt.InBackground(func(ctx context.Context) error {
		err := e.client.Approve(ctx, entry, func(request *state.CSR) { e.Observe("approved %s for %s", request.Name, request.Node) })
		if _, open := e.client.Ledger.Entry(entry.ID); !open {
			return nil // The requests are those of the host's successor.
		}
		return err
	})
	w := e.newWorker(state.Joining(plan.NodeName, entry.At))
	w.byHand, w.join = &entry, &attempt.Join{ByHand: true}
	return w
}

// reserve checks every stage of a disposable worker again. It then moves other people's pods off the worker and pauses
// the health checks that cover it, so that the scenario's steps harm nobody and trigger no remediation.
func (w *Worker) reserve(ctx context.Context) {
	const doing = "get a healthy disposable worker"
	e, checks := w.env, check.Healthy()
	// One cordoned node keeps a pool unsettled, so only a scenario that depends on the pool waits for that.
	if e.scenario.lists(SettledPool) {
		checks = append(checks, check.PoolSettled())
	}
	e.Must(doing, w.Await(ctx, checks...))
	found := w.Host()
	if found.Node == nil || (w.set != nil && found.Machine == nil) {
		e.Must(doing, fmt.Errorf("%s went as soon as it was healthy", found.Name))
	}
	w.target = state.Existing(found.Node)
	w.node = found.Node
	w.machine = found.Machine
	if w.set != nil {
		_, err := e.client.NoteHosts(ctx, w.set.clone.Entry)
		e.Must(doing, err)
	}
	w.evictOthers(ctx)
	w.pauseHealthChecks(ctx)
	e.attempt.Follow(w.target)
	if err := e.attempt.AwaitRestarted(ctx); err != nil {
		e.attempt.Stop(err)
	}
}

// evictOthers is repeated before each act that ends the worker's pods, as a pod that tolerates every taint can come at any time.
func (w *Worker) evictOthers(ctx context.Context) {
	const doing = "clear the worker of other people's pods"
	e := w.env
	if w.borrowed() {
		e.Must(doing, e.client.StillDrained(ctx, w.Name()))
	}
	if node := w.Host().Node; node != nil && state.IsReady(node) {
		e.Must(doing, e.client.EvictOthers(ctx, e.scenario.ID, node))
	}
}

// spareOthers ends the scenario if somebody's pod with data or work has come to one of its disposable workers.
// It precedes each change through which a controller might drain or remove such a worker.
func (e *Env) spareOthers(ctx context.Context) {
	for _, w := range e.workers {
		if !w.borrowed() {
			w.spareOthers(ctx)
		}
	}
}

func (w *Worker) spareOthers(ctx context.Context) {
	if host := w.Host(); host.Node != nil && !facts.OnItsWayOut(host) {
		w.env.Must("go on without harm", w.env.client.NothingToLose(ctx, host.Node.Name))
	}
}

func (w *Worker) pauseHealthChecks(ctx context.Context) {
	const doing = "pause the worker's health checks"
	e := w.env
	if machine := w.Host().Machine; machine != nil {
		e.Must(doing, e.client.PauseHealthChecks(ctx, e.scenario.ID, machine))
		e.attempt.PausedChecksOf(machine.Name)
	}
	if w.borrowed() { // An added worker has the label that excludes it.
		e.Must(doing, e.client.PauseNodeHealthChecks(ctx, e.scenario.ID, w.node))
	}
}
