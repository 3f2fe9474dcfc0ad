package scenario

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/onsi/ginkgo/v2"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// MachineSetNameLength is the length of the name of each MachineSet that a run makes.
const MachineSetNameLength = change.CloneNameLength

// MachineSet is a clone of one of the cluster's MachineSets, which the scenario has to itself.
type MachineSet struct {
	env   *Env
	clone *workers.Set
	// given names the Machines that the scenario has been given.
	given []string
	// ordered counts the replicas that it came with and that the scenario has not been given yet.
	ordered int
	// special is true if the scenario chose what it is a clone of, or edited it.
	special bool
}

// SpecEdit changes a clone's provider spec, which is JSON.
type SpecEdit func(ctx context.Context, providerSpec []byte) ([]byte, error)

// CloneMachineSet copies [Cluster.SourceMachineSet], with no replicas. The suite removes the clone and its hosts when the scenario ends.
func (e *Env) CloneMachineSet(ctx context.Context, edits ...SpecEdit) *MachineSet {
	ginkgo.GinkgoHelper()
	return e.CloneOf(ctx, "", edits...)
}

// CloneOf is [Env.CloneMachineSet] for a MachineSet of the scenario's own choice.
func (e *Env) CloneOf(ctx context.Context, name string, edits ...SpecEdit) *MachineSet {
	ginkgo.GinkgoHelper()
	set, err := e.clone(ctx, name, edits)
	e.Must("clone a MachineSet", err)
	return set
}

// TryCloneMachineSet is [Env.CloneMachineSet] for a scenario that judges the API's refusal of the clone, as invalid or forbidden.
// It returns either the clone or the refusal.
func (e *Env) TryCloneMachineSet(ctx context.Context, edits ...SpecEdit) (_ *MachineSet, refusal string) {
	ginkgo.GinkgoHelper()
	set, err := e.clone(ctx, "", edits)
	if refused, ok := errors.AsType[*change.Refusal](err); ok {
		return nil, refused.Error()
	}
	e.Must("clone a MachineSet", err)
	return set, ""
}

// TakeMovableWorker is [Env.TakeWorker] for a new worker of the Machine API whose Machine OpenShift can move to Cluster API.
// The scenario must need [MovableMachines].
func (e *Env) TakeMovableWorker(ctx context.Context) *Worker {
	ginkgo.GinkgoHelper()
	set, err := e.cloneWith(ctx, func() (ledger.Entry, error) { return e.client.CloneMovable(ctx, e.scenario.ID) })
	e.Must("clone a MachineSet", err)
	w, err := set.ScaleUp(ctx)
	e.Must("add a Machine", err)
	w.reserve(ctx)
	return w
}

func (e *Env) clone(ctx context.Context, name string, edits []SpecEdit) (*MachineSet, error) {
	var all change.SpecEdit
	if len(edits) > 0 {
		all = func(ctx context.Context, spec []byte) (_ []byte, err error) {
			for _, edit := range edits {
				if spec, err = edit(ctx, spec); err != nil {
					return nil, err
				}
			}
			return spec, nil
		}
	}
	set, err := e.cloneWith(ctx, func() (ledger.Entry, error) { return e.client.Clone(ctx, e.scenario.ID, name, all) })
	if errors.Is(err, change.ErrNoProviderSpec) {
		e.Skip("%v", err)
	}
	if err == nil {
		set.special = name != "" || len(edits) > 0
	}
	return set, err
}

func (e *Env) cloneWith(ctx context.Context, create func() (ledger.Entry, error)) (*MachineSet, error) {
	if e.scenario.Workers.AtOnce == 0 {
		return nil, errors.New("the scenario declares no Workers")
	}
	if err := e.attempt.AwaitRestarted(ctx); err != nil {
		e.attempt.Stop(err)
	}
	entry, err := create()
	if err != nil {
		return nil, err
	}
	return e.adopt(ctx, &workers.Set{Entry: entry}), nil
}

func (e *Env) adopt(ctx context.Context, clone *workers.Set) *MachineSet {
	if _, err := e.client.Provider(ctx); err != nil {
		e.Observe("the provider's side is not checked: %v", err)
	}
	set := &MachineSet{env: e, clone: clone, ordered: clone.Size}
	e.sets = append(e.sets, set)
	e.attempt.RelyOnMachineSet(clone)
	return set
}

// Name returns the MachineSet's name.
func (s *MachineSet) Name() string { return s.clone.Entry.MachineSet.Name }

// Object reads the MachineSet, for [Env.Patch]. Change its replicas only with ScaleUp and ScaleDown.
func (s *MachineSet) Object(ctx context.Context) *machinev1.MachineSet {
	set := &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: s.clone.Entry.MachineSet.Namespace(), Name: s.Name()}}
	s.env.Must("read the MachineSet", s.env.Get(ctx, set))
	return set
}

// ScaleUp adds a replica, and returns the new worker as soon as it has a Machine.
func (s *MachineSet) ScaleUp(ctx context.Context) (*Worker, error) {
	if s.ordered > 0 {
		s.ordered--
		return s.awaitNewMachine(ctx)
	}
	added, err := s.ScaleUpBy(ctx, 1)
	if err != nil {
		return nil, err
	}
	return added[0], nil
}

// ScaleUpBy adds several replicas in one write, and returns the new workers as soon as they all have Machines.
func (s *MachineSet) ScaleUpBy(ctx context.Context, count int) ([]*Worker, error) {
	s.env.Must("add a Machine", s.env.roomFor(count))
	err := attempt.UntestedUnlessStuck(s.scaleBy(ctx, count))
	added := make([]*Worker, count)
	for i := 0; i < count && err == nil; i++ {
		added[i], err = s.awaitNewMachine(ctx)
	}
	if err != nil {
		return nil, err
	}
	return added, nil
}

// RemoveAll scales the MachineSet to zero in one write, and waits as [Worker.AwaitRemoved] does for each of its workers.
func (s *MachineSet) RemoveAll(ctx context.Context) error {
	own := slices.DeleteFunc(slices.Clone(s.env.workers), func(w *Worker) bool { return w.set != s })
	for _, w := range own {
		w.node = cmp.Or(w.Host().Node, w.node)
	}
	s.ExpectDeletions()
	if err := s.scaleBy(ctx, -s.clone.Size); err != nil {
		return attempt.UntestedUnlessStuck(err)
	}
	for _, w := range own {
		if err := w.AwaitRemoved(ctx); err != nil {
			return err
		}
	}
	return nil
}

// TakeWorker is [Env.TakeWorker] for one more worker of this MachineSet.
func (s *MachineSet) TakeWorker(ctx context.Context) *Worker {
	defer s.env.prepareTaken(1)()
	w, err := s.ScaleUp(ctx)
	s.env.Must("add a Machine", err)
	w.reserve(ctx)
	return w
}

// ScaleDown removes a replica, and leaves the choice of Machine to the MachineSet controller.
func (s *MachineSet) ScaleDown(ctx context.Context) {
	s.ExpectDeletions()
	s.env.Must("scale the clone down", s.scaleBy(ctx, -1))
}

// LeaveToAutoscaler says that the scenario is about to let the cluster's autoscaler add one worker to the empty MachineSet.
func (s *MachineSet) LeaveToAutoscaler() {
	s.env.Must("add a Machine", s.env.roomFor(1))
	s.clone.Size, s.clone.Autoscaled = 1, true
}

// Replacement returns the worker that the MachineSet makes by itself when it has lost one, or when an autoscaler has scaled it up.
// A lost Machine must be gone.
func (s *MachineSet) Replacement(ctx context.Context) (*Worker, error) {
	s.env.attempt.Workers.Replaced()
	return s.awaitNewMachine(ctx)
}

// ExpectDeletions says that the scenario is about to have a controller delete some of the Machines that the MachineSet has now.
// Without that, the suite would take such a deletion for somebody else's act.
func (s *MachineSet) ExpectDeletions() {
	var machines []*machinev1.Machine
	s.env.Read(func(c *state.Cluster) { machines = c.MachinesOf(s.Name()) })
	for _, machine := range machines {
		s.env.attempt.MayGo(machine.Name)
	}
}

// PauseHealthChecks suspends the cluster's MachineHealthChecks that would cover the MachineSet's Machines, until the scenario ends.
func (s *MachineSet) PauseHealthChecks(ctx context.Context) {
	set := s.Object(ctx)
	like := &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Labels: set.Spec.Template.Labels}}
	s.env.Must("pause the MachineSet's health checks", s.env.client.PauseHealthChecks(ctx, s.env.scenario.ID, like))
}

func (s *MachineSet) scaleBy(ctx context.Context, replicas int) error {
	// Scaling would overwrite the replicas, which are the only evidence that somebody else has scaled the MachineSet.
	if act, _, err := s.env.attempt.Rescaled(ctx, s.clone); err != nil {
		return err
	} else if act != nil {
		return &attempt.Interference{Act: *act}
	}
	if replicas < 0 {
		s.env.spareOthers(ctx)
	}
	s.clone.Size += replicas
	return s.env.client.Scale(ctx, s.clone.Entry, s.clone.Size)
}

func (s *MachineSet) awaitNewMachine(ctx context.Context) (*Worker, error) {
	var made *machinev1.Machine
	hasNewMachine := check.Check{Stage: stage.Instance, Judge: func(host state.Host) check.Verdict {
		for _, made = range host.Cluster.MachinesOf(s.Name()) {
			if !slices.Contains(s.given, made.Name) {
				return check.Verdict{Status: check.NotApplicable} // A MachineSet is no host, and gets no row in the reports.
			}
		}
		return check.NewFault("machineset-made-no-machine", "the MachineSet has not made a Machine").Unmet(check.Blocked)
	}}
	request := wait.Request{Target: state.Named(s.Name()), Checks: []check.Check{hasNewMachine}}
	if _, err := s.env.client.Quiet().Await(ctx, request); err != nil {
		return nil, attempt.UntestedUnlessStuck(err)
	}
	s.given = append(s.given, made.Name)
	// Later scenarios' workers are ordered only now, so that if the cloud's quota runs out, this scenario still gets its instance.
	s.env.refill(ctx)
	w := s.env.newWorker(state.OfMachine(made.Name))
	w.set = s
	w.machine = made
	if !slices.Contains(s.clone.Proven, made.Name) {
		w.join = &attempt.Join{Special: s.special}
	}
	return w, nil
}
