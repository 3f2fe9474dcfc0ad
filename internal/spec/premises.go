package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/drain"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/premise"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// premises are what a scenario's verdict takes for granted about a cluster that other people use.
type premises struct {
	baseline premise.Baseline
	// suspended is how long the process had been suspended when the scenario began.
	suspended time.Duration
	// mayGo names the Machines that the scenario has deleted or has let a controller choose among.
	// It also holds the UIDs of the Nodes that the scenario has deleted.
	mayGo map[string]bool
	// watchesPods is true once the scenario draws conclusions from what becomes of a pod.
	watchesPods bool
	// lostNamespace names the run's namespace once it is known to have been deleted.
	lostNamespace string
	// unwatched names the Machines whose health checks the scenario has paused.
	unwatched []string
	// own holds a rule for each object that the scenario has made or changed, and relies on.
	own []rule
}

// Interference is the error of a scenario that somebody else's act kept from being tested.
type Interference struct {
	Act premise.Act
	// Err is what the scenario saw of it, and may be nil.
	Err error
}

func (i *Interference) Error() string {
	message := fmt.Sprintf("%s\n\n  %s", i.Act.What, i.Act.Detail)
	if i.Err != nil {
		message += "\n\n" + i.Err.Error()
	}
	return message
}

func (i *Interference) Unwrap() error { return i.Err }

// rule returns the act of somebody else that explains a failure, or nil.
type rule func(context.Context, failed) (*premise.Act, error)

// failed is how a scenario ended. It is blank but for blamed if no wait failed.
type failed struct {
	stage stage.Stage
	cause string
	host  state.Host
	// blamed is true if the failure would count as a regression.
	blamed bool
	// terminal is true if something went wrong, as opposed to not happening in time.
	terminal bool
}

// at reports whether an act that can cause failures at those stages is worth naming. It always is
// when the product is not being blamed, since it then excuses nothing.
func (f failed) at(stages ...stage.Stage) bool { return !f.blamed || slices.Contains(stages, f.stage) }

// Begin notes how the cluster stands. A namespace that has been deleted since the last scenario is replaced.
func (e *Env) Begin(ctx context.Context) error {
	e.site.Timeline.Read(func(c *state.Cluster) { e.premises.baseline = premise.Note(c) })
	e.premises.suspended = e.site.Timeline.Wakefulness().Suspended
	return e.renewNamespace(ctx)
}

// renewNamespace has what follows use a new namespace if the run's has been deleted, so that the deletion explains nothing more.
func (e *Env) renewNamespace(ctx context.Context) error {
	e.premises.lostNamespace = ""
	_, err := e.site.LostNamespace(ctx)
	return err
}

// Review checks that the premises of the scenario's result still hold. If one does not, it returns
// an error that names the act and does not blame the product. Call it before anything is undone.
func (e *Env) Review(ctx context.Context, err error) error {
	if err == nil && e.premises.watchesPods {
		// A pod that went with its namespace would pass for one that a drain evicted.
		act, readErr := e.namespaceDeleted(ctx, failed{})
		if act != nil {
			return &Interference{Act: *act}
		}
		return readErr
	}
	rules := []rule{e.namespaceDeleted, e.processSuspended}
	rules = append(rules, e.premises.own...)
	return e.review(ctx, err, append(rules, e.hostDeleted, e.hostHeld, e.poolChanged)...)
}

func (e *Env) review(ctx context.Context, err error, rules ...rule) error {
	if _, named := errors.AsType[*Interference](err); err == nil || named || skips(err) || ctx.Err() != nil {
		return err
	}
	var f failed
	failure, stuck := errors.AsType[*wait.Failure](err)
	_, inSetup := errors.AsType[*Setup](err)
	if stuck && !inSetup && len(wait.Parts(failure)) > 1 { // One host's excuse is not another's.
		var reviewed []error
		for _, part := range wait.Parts(failure) {
			reviewed = append(reviewed, e.review(ctx, part, rules...))
		}
		return wait.Merge(reviewed)
	}
	if stuck {
		f = failed{failure.Stage, failure.Cause, wait.Hosts(failure)[0], !failure.Inconclusive && !inSetup, wait.WasTerminal(failure)}
	} else {
		_, f.blamed = errors.AsType[Assertion](err)
	}
	for _, rule := range rules {
		act, readErr := rule(ctx, f)
		if readErr != nil && f.blamed {
			act = &premise.Act{What: "whether somebody else caused this could not be read", Detail: readErr.Error()}
		}
		switch {
		case act == nil:
		case stuck && !inSetup:
			return wait.Excuse(failure, act.What, act.Detail)
		default:
			return &Interference{*act, err}
		}
	}
	return err
}

// rely adds a rule about one of the scenario's own objects. The function that it returns takes the rule back.
func (e *Env) rely(r rule) (release func()) {
	released := false
	e.premises.own = append(e.premises.own, func(ctx context.Context, f failed) (*premise.Act, error) {
		if released {
			return nil, nil
		}
		return r(ctx, f)
	})
	return func() { released = true }
}

func (e *Env) namespaceDeleted(ctx context.Context, f failed) (*premise.Act, error) {
	if !f.at(stage.Workload) && f.cause != judge.BudgetIgnored {
		return nil, nil
	}
	name, err := e.site.LostNamespace(ctx)
	if name = cmp.Or(name, e.premises.lostNamespace); name == "" {
		return nil, err
	}
	e.premises.lostNamespace = name
	return premise.Actf("somebody else deleted the run's namespace", "namespace %s was deleted, and the scenario's pods with it", name), nil
}

// processSuspended excuses little, as no wait counts that time. But a drain that was held up meanwhile has backed off for as long.
func (e *Env) processSuspended(_ context.Context, f failed) (*premise.Act, error) {
	lasted := e.site.Timeline.Wakefulness().Suspended - e.premises.suspended
	backedOff := f.stage == stage.Drain && lasted > e.site.Budgets[stage.Drain]/2
	if timedOut := f.stage == "" && !f.blamed && lasted > e.site.Budgets.Grace(stage.Workload); !backedOff && !timedOut {
		return nil, nil
	}
	return premise.Actf("this process was suspended", "it did not run for %s of the scenario", lasted.Round(time.Second)), nil
}

// rescaled finds somebody else's change to the clone, and says whether that can have deleted a Machine.
func (c *Clone) rescaled(ctx context.Context) (act *premise.Act, deletes bool, err error) {
	set, err := c.env.site.Cluster.MachineAPI.MachineSets(cluster.MachineNamespace).Get(ctx, c.name(), metav1.GetOptions{})
	if cluster.IgnoreNotFound(err) != nil {
		return nil, false, fmt.Errorf("reading MachineSet %s: %w", c.name(), err)
	} else if err != nil {
		set = nil
	}
	act, deletes = premise.Rescaled(c.name(), set, c.lot.Size)
	return act, deletes, nil
}

// cloneChanged is the rule for a clone that the scenario has to itself.
func (c *Clone) cloneChanged(ctx context.Context, f failed) (*premise.Act, error) {
	act, deletes, err := c.rescaled(ctx)
	if err != nil {
		return nil, err
	}
	lostMachine := f.host.Name == c.name() || (strings.HasPrefix(f.host.MachineName, c.name()) && (f.host.Machine == nil || f.host.OnItsWayOut()))
	if f.at(stage.Drain, stage.Removed) || (deletes && lostMachine) {
		return act, nil
	}
	return nil, nil
}

// hostDeleted finds the deletion of a worker that the scenario has added or borrowed.
func (e *Env) hostDeleted(ctx context.Context, f failed) (*premise.Act, error) {
	host := f.host
	var machineGone bool
	var nodeLostAt time.Time
	e.site.Timeline.Read(func(c *state.Cluster) {
		host.Machine = cmp.Or(c.Machines[host.MachineName], c.DeletedMachines[host.MachineName])
		machineGone = c.Machines[host.MachineName] == nil
		if host.Lost != nil {
			nodeLostAt = c.DeletedAt[host.Lost.UID]
		}
	})
	host.Node = cmp.Or(host.Node, host.Lost)
	if !e.borrows(host.Name) && !e.site.AddedBy(e.site.Ledger.Mark(), host) {
		return nil, nil
	}
	machine, node := host.Machine, host.Node
	machineDeleted := machine != nil && (machineGone || machine.DeletionTimestamp != nil)
	if host.Lost != nil && (!machineDeleted || nodeLostAt.Before(state.TimeOf(machine.DeletionTimestamp))) {
		if act := e.nodeDeleted(host.Lost, nodeLostAt); act != nil {
			return act, nil
		}
		node = f.host.Node // If it is still missing, that is reason enough for a health check.
	}
	if !machineDeleted || e.premises.mayGo[machine.Name] {
		return nil, nil
	}
	checks, err := e.site.ActiveHealthChecks(ctx, machine)
	if err != nil {
		return nil, err
	}
	if len(checks) > 0 && slices.Contains(e.premises.unwatched, machine.Name) {
		return premise.Actf("somebody else resumed or added a health check",
			"MachineHealthCheck %s covers Machine %s, which was deleted after the scenario had paused its checks", checks[0].Name, machine.Name), nil
	}
	return premise.MachineDeleted(machine, node, checks), nil
}

func (e *Env) nodeDeleted(lost *corev1.Node, at time.Time) *premise.Act {
	if e.premises.mayGo[string(lost.UID)] {
		return nil
	}
	return premise.NodeDeleted(lost, at.Sub(state.LastTurn(lost)))
}

// hostHeld finds somebody's hook, finalizer or disruption budget in the way of a drain or a removal.
func (e *Env) hostHeld(ctx context.Context, f failed) (*premise.Act, error) {
	host, budgetIgnored := f.host, f.cause == judge.BudgetIgnored
	var act *premise.Act
	switch {
	case f.stage == stage.Registered && host.Former != nil:
		return premise.NodeHeld(e.site.Timeline.Find(state.Existing(host.Former)).Node), nil
	case f.stage == stage.Drain && !budgetIgnored && host.Machine != nil && host.Machine.Labels[ledger.MarkLabel] != "":
		act = premise.DrainHeld(host.Machine)
	case f.stage == stage.Removed:
		act = premise.RemovalHeld(host)
	}
	// A budget explains only a drain that has begun and not ended.
	draining := host.Node != nil && host.Node.Spec.Unschedulable && state.IsReady(host.Node) &&
		(host.Machine == nil || state.MachineCondition(host.Machine, machinev1.MachineDrained).Status != corev1.ConditionTrue)
	waited := slices.Contains([]stage.Stage{stage.Drain, stage.Removed}, f.stage) && !f.terminal
	if f.stage == stage.Boot && host.Node != nil { // An update reboots only after its drain.
		waited = host.Node.Annotations[state.DesiredDrain] != host.Node.Annotations[state.LastAppliedDrain]
	}
	if act != nil || host.Node == nil || !waited || (f.blamed && !draining) {
		return act, nil
	}
	others, err := e.site.OthersPods(ctx, host.Node.Name)
	if err != nil {
		return nil, err
	}
	protected, err := drain.Protected(ctx, e.site.Cluster.Kube, others)
	if len(protected) == 0 {
		return nil, err
	}
	return &premise.Act{What: "somebody else's disruption budget holds the drain", Detail: strings.Join(protected, "; ")}, nil
}

// poolChanged finds a rollout, which drains and reboots the scenario's worker as well as any other.
func (e *Env) poolChanged(_ context.Context, f failed) (act *premise.Act, _ error) {
	if node := f.host.Node; node != nil && f.at(stage.Boot, stage.Ready, stage.MachineConfig, stage.Workload, stage.Identity, stage.Drain) {
		e.site.Timeline.Read(func(c *state.Cluster) { act = e.premises.baseline.Rollout(c, node, f.stage == stage.MachineConfig) })
	}
	return act, nil
}
