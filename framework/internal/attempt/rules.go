package attempt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func (a *Attempt) namespaceDeleted(ctx context.Context, f Failed) (*premise.Act, error) {
	// No pod of a namespace that is being deleted can be evicted, so a drain waits out the pod's whole grace period.
	waitedForPod := a.premises.watchesPods && f.Stage == stage.Drain && !f.terminal
	if !f.At(stage.Workload) && f.Code != check.IgnoredBudget.Code && !waitedForPod {
		return nil, nil
	}
	name, err := a.Client.LostNamespace(ctx)
	name = cmp.Or(name, a.premises.lostNamespace)
	if name == "" {
		return nil, err
	}
	a.premises.lostNamespace = name
	fault := check.NewFault("namespace-deleted-by-others", "somebody else deleted the run's namespace")
	return premise.Actf(fault, "namespace %s was deleted, and the scenario's pods with it", name), nil
}

// processSuspended finds a suspension of this process. It excuses few failures, since no wait counts suspended time.
// But the Machine API backs off a drain that the scenario held up meanwhile, and that delay outlasts the suspension.
func (a *Attempt) processSuspended(_ context.Context, f Failed) (*premise.Act, error) {
	lasted := a.Client.Timeline.Wakefulness().Suspended - a.premises.suspended
	backedOff := f.Stage == stage.Drain && lasted > a.Client.Timeouts[stage.Drain]/2
	timedOut := f.Stage == "" && !f.blamed && lasted > a.Client.Timeouts.Grace(stage.Workload)
	if !backedOff && !timedOut {
		return nil, nil
	}
	fault := check.NewFault("process-suspended", "this process was suspended")
	return premise.Actf(fault, "it did not run for %s of the scenario", lasted.Round(time.Second)), nil
}

// hostHeld finds somebody's hook, finalizer or disruption budget in the way of a drain or a removal.
func (a *Attempt) hostHeld(ctx context.Context, f Failed) (*premise.Act, error) {
	host, budgetIgnored := f.Host, f.Code == check.IgnoredBudget.Code
	var act *premise.Act
	switch {
	case f.Stage == stage.Registered && host.NodeBefore != nil:
		return premise.NodeHeld(a.Client.Timeline.Find(state.Existing(host.NodeBefore)).Node), nil
	case f.Stage == stage.Drain && !budgetIgnored && host.Machine != nil && host.Machine.Labels[state.MarkLabel] != "":
		act = premise.DrainHeld(host.Machine)
	case f.Stage == stage.Removed:
		act = premise.RemovalHeld(host)
	}
	// A budget explains only a drain that has begun and not ended.
	draining := host.Node != nil && host.Node.Spec.Unschedulable && state.IsReady(host.Node) &&
		(host.Machine == nil || state.MachineCondition(host.Machine, machinev1.MachineDrained).Status != corev1.ConditionTrue)
	waited := slices.Contains([]stage.Stage{stage.Drain, stage.Removed}, f.Stage) && !f.terminal
	if f.Stage == stage.Boot && host.Node != nil { // An update reboots only after its drain.
		waited = host.Node.Annotations[state.DesiredDrain] != host.Node.Annotations[facts.LastAppliedDrain]
	}
	if act != nil || host.Node == nil || !waited || (f.blamed && !draining) {
		return act, nil
	}
	others, err := a.Client.OthersPods(ctx, host.Node.Name)
	if err != nil {
		return nil, err
	}
	protected, err := change.ProtectedPods(ctx, a.Client.Cluster.Kube, others)
	if len(protected) == 0 {
		return nil, err
	}
	fault := check.NewFault("others-budget-holds-drain", "somebody else's disruption budget holds the drain")
	return &premise.Act{Fault: fault, Detail: strings.Join(protected, "; ")}, nil
}

// Rescaled finds somebody else's change to a MachineSet that the scenario has to itself, and says whether that can have deleted a Machine.
func (a *Attempt) Rescaled(ctx context.Context, clone *workers.Set) (act *premise.Act, deletes bool, err error) {
	name := clone.Entry.MachineSet.Name
	set, err := a.Client.Cluster.MachineSets(clone.Entry.MachineSet.Namespace()).Get(ctx, name, metav1.GetOptions{})
	if cluster.IgnoreNotFound(err) != nil {
		return nil, false, fmt.Errorf("reading MachineSet %s: %w", name, err)
	} else if err != nil {
		set = nil
	}
	if clone.Autoscaled && premise.LeftToAutoscaler(set) {
		return nil, false, nil
	}
	act, deletes = premise.Rescaled(name, set, clone.Size)
	return act, deletes, nil
}

// RelyOnMachineSet adds the rule for a MachineSet that the scenario has to itself.
func (a *Attempt) RelyOnMachineSet(clone *workers.Set) {
	name := clone.Entry.MachineSet.Name
	a.Rely(func(ctx context.Context, f Failed) (*premise.Act, error) {
		act, deletes, err := a.Rescaled(ctx, clone)
		if err != nil {
			return nil, err
		}
		machineLeft := strings.HasPrefix(f.Host.MachineName, name) && (f.Host.Machine == nil || facts.OnItsWayOut(f.Host))
		if f.At(stage.Drain, stage.Removed) || (deletes && (f.Host.Name == name || machineLeft)) {
			return act, nil
		}
		return nil, nil
	})
}
