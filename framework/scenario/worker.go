package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/onsi/ginkgo/v2"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/hostconfig"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// Worker is a host that a scenario has been given, from before it has a Node until after it has gone.
//
// A worker is disposable unless the scenario's source is [SpareWorker] and the suite had to borrow one of the cluster's own.
// The methods that could leave a worker broken refuse a borrowed one.
type Worker struct {
	env    *Env
	target state.Target
	// node is its Node as it was when the worker was handed out healthy, or when its removal began.
	node *corev1.Node
	// set and machine are nil unless one of the run's MachineSets made it.
	set     *MachineSet
	machine *machinev1.Machine
	// byHand is its ledger entry if the run added it without a Machine.
	byHand *ledger.Entry
	// join says how it comes in. It is nil once it has, and for a worker that was there before the scenario.
	join *attempt.Join
	// armedAt is when a kubelet restart was armed for the deletion of its Node.
	armedAt time.Time
	// argumentsBefore is its kernel command line from before a [Pool] gave it any argument, or nil.
	argumentsBefore hostconfig.Arguments
}

// Name returns its Node's name. Until it has asked for one, that is its Machine's name.
func (w *Worker) Name() string { return w.Host().Name }

// Host returns all that the run's watches know of it now. The objects in it are shared, and must not be changed.
func (w *Worker) Host() state.Host { return w.env.client.Timeline.Find(w.target) }

// Node returns a copy of its Node as it is now, or as it last was. The worker must have registered.
func (w *Worker) Node() *corev1.Node {
	ginkgo.GinkgoHelper()
	found := w.Host()
	node := cmp.Or(found.Node, found.DeletedNode)
	if node == nil {
		w.env.Must("read the Node", fmt.Errorf("%s has none", found.Name))
	}
	return node.DeepCopy()
}

// Machine returns a copy of its Machine as it is now, or as it was once that has gone. It is nil if the worker never had one.
func (w *Worker) Machine() *machinev1.Machine {
	if w.machine == nil {
		return w.Host().Machine.DeepCopy()
	}
	machine := w.machine
	// It is looked up by name, as a replacement may have taken the host's name and address.
	w.env.Read(func(c *state.Cluster) {
		machine = cmp.Or(c.Machines[machine.Name], c.DeletedMachines[machine.Name], machine)
	})
	return machine.DeepCopy()
}

// MachineSet returns the clone that made it. The scenario's source must be [NewMachine] or [DisposableMachine].
func (w *Worker) MachineSet() *MachineSet {
	ginkgo.GinkgoHelper()
	if w.set == nil {
		w.env.Must("use the worker's MachineSet", fmt.Errorf("none of the run's MachineSets made %s", w.Name()))
	}
	return w.set
}

// Await waits until the checks hold together, however briefly. It is for a step on the way.
func (w *Worker) Await(ctx context.Context, checks ...check.Check) error {
	return w.noteJoin(checks, w.env.Await(ctx, w.target, checks...))
}

// Settle waits until the checks have held together for the time that the user gave as --settle.
func (w *Worker) Settle(ctx context.Context, checks ...check.Check) error {
	return w.noteJoin(checks, w.env.Settle(ctx, w.target, checks...))
}

func (w *Worker) noteJoin(checks []check.Check, err error) error {
	if w.join != nil && w.env.attempt.NoteJoin(*w.join, checks, err) {
		w.join = nil
	}
	return err
}

// AwaitRecovered waits until a worker that has booted again has settled as [check.Healthy].
func (w *Worker) AwaitRecovered(ctx context.Context) error {
	// A Node can be Ready before its network plugin is, and a settled node's service network gets
	// no second chance. An ordinary pod that starts shows that the plugin is up.
	if err := w.Await(ctx, check.Of(stage.Ready, stage.Workload, stage.Identity)...); err != nil {
		return err
	}
	return w.Settle(ctx, check.Healthy()...)
}

// AwaitApprovals waits until both of a joining worker's CSRs are issued. If the worker has a Machine and something
// other than OpenShift's approver approved one, automatic approval was not tested, and the error says so.
func (w *Worker) AwaitApprovals(ctx context.Context) error {
	bothIssued := check.Check{Stage: stage.ServingCSR, Judge: check.BothCSRsIssued}
	found, err := w.env.client.Quiet().Await(ctx, wait.Request{Target: w.target, Checks: []check.Check{bothIssued}})
	if err != nil {
		return attempt.UntestedUnlessStuck(err)
	}
	clientIssued := false
	for _, request := range append(slices.Clone(found.ClientCSRs), check.NewestServingCSR(found)) {
		if !request.Issued {
			continue
		}
		clientIssued = clientIssued || !request.Serving
		if request.Reason != change.ApprovalReason {
			w.env.Observe("%s was approved with reason %s", request.Name, request.Reason)
		}
		if found.Machine != nil && request.Reason != state.AutomaticApproval {
			const cause = "something other than OpenShift's approver approved a CSR, so automatic approval was not tested"
			return attempt.UntestedUnlessStuck(fmt.Errorf("%s\n\n  %s has reason %s", cause, request.Name, request.Reason))
		}
	}
	if !clientIssued {
		return attempt.UntestedUnlessStuck(errors.New("the host's client CSR was never seen issued, so its approval was not tested"))
	}
	return nil
}

// Uncordon lets a borrowed worker, which the suite has cordoned, take pods again. On a disposable one it does nothing.
func (w *Worker) Uncordon(ctx context.Context) {
	if w.borrowed() {
		w.act(ctx, "uncordon the borrowed worker", "uncordoned "+w.Name(), func() error {
			return change.Uncordon(ctx, w.env.client.Cluster.Kube, w.Name())
		})
	}
}

func (w *Worker) borrowed() bool { return w.env.attempt.Borrows(w.Name()) }

// ask announces a step that is about to change the worker. Any other change is a finding, unless somebody else made it.
func (w *Worker) ask(step string, purpose journal.What, sideEffects ...journal.What) {
	w.env.client.Ask(w.target, step, purpose, sideEffects...)
}

// askRestart announces a step that restarts the kubelet, or may do so. It holds until the worker has run a pod again.
func (w *Worker) askRestart(step string) { w.ask(step, journal.Lapse, journal.Degraded) }

// askReboot announces a step that reboots a host. It holds until the host has rebooted and has run a pod again.
func (e *Env) askReboot(target state.Target, step string) {
	e.client.Ask(target, step, journal.Reboot, journal.Lapse, journal.Degraded)
}

// act writes a change to the worker in the ledger, and makes it.
func (w *Worker) act(ctx context.Context, doing, done string, act func() error) {
	w.env.Must(doing, w.env.client.Act(ctx, w.env.scenario.ID, done, act))
}

// actOnDisposable is act for a change that could leave a worker broken, which no existing worker may suffer.
func (w *Worker) actOnDisposable(ctx context.Context, doing, done string, act func() error) {
	if w.borrowed() {
		w.env.Must(doing, fmt.Errorf("%s is one of the cluster's own workers, and that could break it", w.Name()))
	}
	w.spareOthers(ctx)
	w.act(ctx, doing, done, act)
}
