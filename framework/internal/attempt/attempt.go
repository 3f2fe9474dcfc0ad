// Package attempt judges what a scenario's steps have found: how they ended, what happened to each node meanwhile, and who caused that.
// Package run takes each attempt through its life.
package attempt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt/driver"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/internal/program"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Recorder keeps what a scenario found. It must be safe for concurrent use.
type Recorder interface {
	// Trigger is given the proof that the scenario's precondition came about.
	Trigger(proof string)
	Observe(observation string)
	// NoticeSteps is told that the driver has a new step.
	NoticeSteps()
}

// Request is what the scenario and the user decide about an attempt.
type Request struct {
	ScenarioID string
	// AssertsAt is the stage at which a failed assertion is reported.
	AssertsAt stage.Stage
	Settle    time.Duration
	// MaxWorkers is the most that the scenario may add at a time.
	MaxWorkers int
	// BorrowsExisting is true if the worker to disturb is one of the cluster's own. Node names it, if the user did.
	BorrowsExisting bool
	Node            string
	// Invariants are those that the scenario has not waived.
	Invariants []check.Invariant
	// Driver runs the steps.
	Driver driver.Driver
	// Joins is told of the workers that join. It may be nil.
	Joins *Joins
	// Interrupted is true in a run with --interrupt, and Interrupt holds the restarts of this repeat. An undisturbed repeat has none.
	Interrupted bool
	Interrupt   interrupt.Set
}

// Attempt is used by one goroutine, apart from its waits and its background work.
type Attempt struct {
	Request
	Client   *change.Client
	Workers  *workers.Manager
	Recorder Recorder

	// Borrowed holds the ledger entries of the existing workers that the scenario may disturb, by node name.
	Borrowed map[string]ledger.Entry
	// Taken names the Machines that the scenario was given and that had served before.
	Taken []string

	premises  premises
	account   account
	triggered atomic.Bool

	interruptions interruptions
	// failedJoins holds the Join of each *wait.Failure that a new worker has ended in.
	failedJoins sync.Map

	// ctx is the scenario's. It ends early when work in the background fails.
	ctx        context.Context
	cancel     context.CancelCauseFunc
	background sync.WaitGroup
}

// New prepares an attempt. Call End when the scenario and its own cleanup are over.
func New(ctx context.Context, client *change.Client, manager *workers.Manager, recorder Recorder, request Request) *Attempt {
	a := &Attempt{Request: request, Client: client, Workers: manager, Recorder: recorder, Borrowed: map[string]ledger.Entry{}}
	a.ctx, a.cancel = context.WithCancelCause(ctx)
	return a
}

// Run runs the scenario's steps, and returns why they did not pass.
func (a *Attempt) Run(steps func(context.Context)) error {
	defer a.stopInterrupting()
	return a.interpret(a.Driver.Run(func() {
		steps(a.ctx)
		if err := a.conclude(a.ctx); err != nil {
			a.Stop(err)
		}
		if !a.triggered.Load() {
			a.Stop(errors.New("the scenario ended without proof that its trigger happened"))
		}
	}))
}

// RunDeferred runs the scenario's own cleanups, and returns the first failure.
func (a *Attempt) RunDeferred() error { return a.interpret(a.Driver.RunDeferred()) }

// End stops the work in the background.
func (a *Attempt) End() {
	a.cancel(nil)
	a.background.Wait()
}

// By announces a step.
func (a *Attempt) By(step string) {
	ginkgo.GinkgoHelper()
	a.Driver.By(step)
	a.Recorder.NoticeSteps()
}

// Stop ends the scenario's steps with an error.
func (a *Attempt) Stop(err error) {
	ginkgo.GinkgoHelper()
	a.Driver.Stop(err)
}

// Must ends the scenario as "could not test" if its setup failed.
func (a *Attempt) Must(doing string, err error) {
	if err != nil {
		ginkgo.GinkgoHelper()
		a.Stop(&Setup{doing, err})
	}
}

// Triggered records the proof that the bug's precondition came about.
func (a *Attempt) Triggered(proof string) {
	a.triggered.Store(true)
	a.Recorder.Trigger(proof)
}

// Observe records something that a reader of the results would want to know.
func (a *Attempt) Observe(format string, args ...any) {
	a.Recorder.Observe(fmt.Sprintf(format, args...))
}

// InBackground runs work until the attempt ends, and cancels the scenario's context if the work fails.
func (a *Attempt) InBackground(work func(context.Context) error) {
	a.background.Go(func() {
		if err := work(a.ctx); err != nil {
			a.cancel(err)
		}
	})
}

// Borrows reports whether a node is an existing worker that the scenario may disturb.
func (a *Attempt) Borrows(node string) bool {
	_, borrowed := a.Borrowed[node]
	return borrowed
}

// made reports whether a node is one that the run added.
func (a *Attempt) made(node *corev1.Node) bool {
	return a.Client.AddedBy(a.Client.Ledger.Mark(), a.Client.Timeline.Find(state.Existing(node)))
}

// SuitesHosts returns a test for the hosts that this run or one that left changes behind has added or borrowed.
func (a *Attempt) SuitesHosts() func(state.Host) bool {
	marks, unrestored := []string{a.Client.Ledger.Mark()}, map[string]bool{}
	for _, entry := range a.Client.Ledger.Entries() {
		if !slices.Contains(marks, entry.Run) {
			marks = append(marks, entry.Run)
		}
		if entry.Worker != nil && !a.Borrows(entry.Worker.Name) {
			unrestored[entry.Worker.Name] = true
			a.Client.NoteUnchecked(stage.Ready, "whether "+entry.Worker.Name+" is healthy", program.Name()+" cleanup has yet to restore it")
		}
	}
	return func(host state.Host) bool {
		return unrestored[host.Name] || slices.ContainsFunc(marks, func(mark string) bool { return a.Client.AddedBy(mark, host) })
	}
}
