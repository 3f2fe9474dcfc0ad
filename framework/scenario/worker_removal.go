package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/ginkgo/v2"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// DeleteNode deletes the worker's Node object and nothing else. From then on the worker's waits follow
// the Node that takes its name. A kubelet registers again only if it restarts.
//
// For a borrowed worker the scenario must set DeletesNode, and must have called [Worker.RestartKubeletOnceNodeIsGone].
func (w *Worker) DeleteNode(ctx context.Context) {
	ginkgo.GinkgoHelper()
	const doing = "delete the Node"
	e, old := w.env, cmp.Or(w.node, w.Node())
	if !w.armedAt.IsZero() {
		// Deleted after its restart had fired, the node would never come back.
		var cancel context.CancelFunc
		left := pods.DeleteWithin - cluster.Elapsed(w.armedAt)
		ctx, cancel = context.WithTimeoutCause(ctx, left, errors.New("too long has passed since the restart was armed"))
		defer cancel()
	}
	// A daemon that finds a new Node may reboot the host to be sure of its config.
	w.ask(doing, journal.NodeDeletion, journal.Lapse, journal.Degraded, journal.Reboot)
	switch entry, borrowed := e.attempt.Borrowed[old.Name]; {
	case borrowed && (w.armedAt.IsZero() || !e.scenario.DeletesNode):
		e.Must(doing, errors.New("a borrowed worker would not come back: set DeletesNode, and call RestartKubeletOnceNodeIsGone first"))
	case borrowed:
		e.Must(doing, e.client.DeleteBorrowedNode(ctx, entry))
		e.attempt.InBackground(func(ctx context.Context) error { return e.client.ProtectOnReturn(ctx, entry) })
	default:
		w.spareOthers(ctx)
		w.act(ctx, doing, "deleted Node "+old.Name, func() error {
			return cluster.DeleteExactly(ctx, old, e.client.Cluster.Kube.CoreV1().Nodes().Delete)
		})
	}
	w.node, w.target = old, state.Replacing(old)
}

// Terminate removes the instance of a disposable Machine at the provider, behind the Machine API's back.
// It returns the instance's ID once that is gone. The scenario must need [InstanceTermination].
func (w *Worker) Terminate(ctx context.Context) string {
	const doing = "remove the instance through the provider"
	e, clone := w.env, w.MachineSet().clone
	w.evictOthers(ctx)
	e.Must(doing, e.client.AwaitDetached(ctx, w.Name()))
	ctx, cancel := context.WithTimeout(ctx, e.client.TimeoutsOf(w.Host())[stage.Removed])
	defer cancel()
	_, err := e.client.ProviderForLeaks(ctx)
	e.Must(doing, err)
	parts, err := e.client.Marked(ctx, w.machine.Name)
	e.Must(doing, err)
	i := slices.IndexFunc(parts, func(part platform.Resource) bool { return part.Kind == platform.InstanceKind })
	if i < 0 {
		e.Must(doing, fmt.Errorf("the provider lists none for Machine %s", w.machine.Name))
	}
	_, err = e.client.NoteHosts(ctx, clone.Entry)
	e.Must(doing, err)
	w.ask(doing, journal.NodeDeletion, journal.Lapse)
	w.act(ctx, doing, "terminated the instance of Machine "+w.machine.Name, func() error {
		return e.Adapter().(platform.Sweeper).Terminate(ctx, w.machine.Name, parts[i])
	})
	return parts[i].ID
}

// Remove takes a worker that has joined out of the cluster, the way it came in, and waits until its Node,
// its Machine and its instance are gone. It must be the only worker of its MachineSet.
func (w *Worker) Remove(ctx context.Context) error {
	if w.byHand != nil {
		return attempt.UntestedUnlessStuck(w.removeByHand(ctx))
	}
	set, found := w.MachineSet(), w.Host()
	if set.clone.Size != 1 {
		w.env.Must("remove the worker", fmt.Errorf("its MachineSet has %d replicas: use ScaleDown", set.clone.Size))
	}
	if found.Machine == nil || found.Node == nil {
		return w.Await(ctx, check.Of(check.JoinedStages()...)...) // It went by itself; this says how.
	}
	w.node, w.machine = found.Node, found.Machine
	set.ExpectDeletions()
	if err := set.scaleBy(ctx, -1); err != nil {
		return attempt.UntestedUnlessStuck(err)
	}
	return w.awaitGone(ctx)
}

// removeByHand follows the documented order: drain, destroy, delete the Node.
func (w *Worker) removeByHand(ctx context.Context) error {
	client := w.env.client
	node := w.Node()
	host := w.byHand.Host
	if _, err := client.NoteHost(ctx, w.byHand.ID); err != nil {
		return err
	}
	if err := client.Drain(ctx, node); err != nil {
		return err
	}
	if err := client.Destroy(ctx, client.Adapter.(platform.Provisioner), host.Plan); err != nil {
		return err
	}
	if err := cluster.DeleteExactly(ctx, node, client.Cluster.Kube.CoreV1().Nodes().Delete); err != nil {
		return err
	}
	request := wait.Request{Target: w.target, Checks: check.Of(stage.Removed)}
	if inspector, ok := client.Adapter.(platform.Inspector); ok && host.IsVM() {
		remains := func(ctx context.Context) ([]string, error) { return instanceRemains(ctx, inspector, w.ref()) }
		request.Probes = []wait.Probe{probe.Remains(remains)}
	}
	if _, err := client.Await(ctx, request); err != nil {
		return err
	}
	return w.awaitConfigNodeGone(ctx, node.Name)
}

// Rebuild starts a host afresh under the name of this one, which was added by hand and which [Worker.Remove] has taken out.
func (w *Worker) Rebuild(ctx context.Context) *Worker {
	const doing = "rebuild the host"
	if w.byHand == nil {
		w.env.Must(doing, fmt.Errorf("%s was not added by hand", w.Name()))
	}
	// Two entries for one name would each claim the other's Node and CSRs.
	w.env.Must(doing, w.env.client.Undo(ctx, *w.byHand))
	return w.env.boot(ctx, w.byHand.Host.Plan.NodeName)
}

// ExpectRemoval is [MachineSet.ExpectDeletions] for a worker whose join the scenario has followed.
// It writes the host in the ledger first, so that cleanup knows the host's CSRs once the Machine has gone.
func (w *Worker) ExpectRemoval(ctx context.Context) {
	set := w.MachineSet()
	_, err := w.env.client.NoteHosts(ctx, set.clone.Entry)
	w.env.Must("write the worker in the ledger", err)
	w.node = w.Node()
	set.ExpectDeletions()
}

// AwaitRemoved waits until the worker's deleted Machine is past its drain, and until the Machine, its Node and its
// instance are gone. The provider is asked for anything that was leaked. Without credentials that is reported as unchecked.
func (w *Worker) AwaitRemoved(ctx context.Context) error {
	w.MachineSet()
	if err := w.env.Await(ctx, w.leaving(), check.WhilePodsEnd(check.Drained(w.machine.Name))); err != nil {
		return err
	}
	return w.awaitGone(ctx)
}

// leaving follows the Node that the worker had, and not a successor.
func (w *Worker) leaving() state.Target {
	if w.node == nil {
		return w.target
	}
	return state.Existing(w.node)
}

func (w *Worker) awaitGone(ctx context.Context) error {
	e, machine := w.env, w.machine.Name
	gone := check.Gone(machine, w.node)
	if err := e.Await(ctx, w.leaving(), check.WhilePodsEnd(gone)); err != nil {
		return err
	}
	if w.node != nil {
		if err := w.awaitConfigNodeGone(ctx, w.node.Name); err != nil {
			return err
		}
	}
	inspector, err := e.client.ProviderForLeaks(ctx)
	if err != nil {
		e.Unchecked(stage.Removed, change.LeakClaim, err.Error())
		return attempt.UntestedUnlessStuck(context.Cause(ctx))
	}
	ref := w.ref()
	if e.Traits().Physical {
		ref.ProviderID = "" // It names the host, which a replacement may take at once.
	}
	held := probe.Remains(func(ctx context.Context) ([]string, error) {
		remains, err := instanceRemains(ctx, inspector, ref)
		parts, sweepErr := e.client.Marked(ctx, machine)
		for _, part := range parts {
			remains = append(remains, part.Kind+" "+part.Name)
		}
		return remains, errors.Join(err, sweepErr)
	})
	return e.await(ctx, wait.Request{Target: w.leaving(), Checks: []check.Check{gone}, Probes: []wait.Probe{held}})
}

func instanceRemains(ctx context.Context, inspector platform.Inspector, ref platform.Ref) ([]string, error) {
	instance, err := inspector.Instance(ctx, ref)
	if err != nil || instance.State == platform.Gone {
		return nil, err
	}
	return []string{fmt.Sprintf("%s is %s", instance.ID, instance.State)}, nil
}
