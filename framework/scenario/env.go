package scenario

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/attempt/driver"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Env is one run of one scenario.
type Env struct {
	*Cluster
	attempt  *attempt.Attempt
	scenario Scenario

	// workers and sets are those that the scenario has been given.
	workers []*Worker
	sets    []*MachineSet
	// taken counts the healthy workers that it has asked for.
	taken int
	// preparing is true while it waits for one of those. --interrupt leaves their joins alone, which are not under test.
	preparing bool
	// unchanged holds, by the object's UID, what takes back an [Env.AssumeUnchanged].
	unchanged map[types.UID]func()
}

// NewEnv is for the runner, which gives each repeat of a scenario its own.
func NewEnv(a *attempt.Attempt, s Scenario) *Env {
	return &Env{Cluster: NewCluster(a.Client), attempt: a, scenario: s, unchanged: map[types.UID]func(){}}
}

// By announces a step. It and the next three methods do what Ginkgo's functions do, and also work beside other scenarios.
func (e *Env) By(step string) {
	ginkgo.GinkgoHelper()
	e.attempt.By(step)
}

// Fail ends the scenario as a regression, as a failed Expect does.
func (e *Env) Fail(format string, args ...any) { driver.Fail(fmt.Sprintf(format, args...), 1) }

// Skip ends the scenario as skipped. Prefer a [Need], which nodelife plan can show.
func (e *Env) Skip(format string, args ...any) {
	ginkgo.GinkgoHelper()
	e.attempt.Stop(&platform.NotApplicableError{Reason: fmt.Sprintf(format, args...)})
}

// Defer has cleanup run when the steps have ended, however they ended, but not after a kill. The last to be deferred runs first.
// What goes through [Env.Create] and [Env.Patch] needs none.
func (e *Env) Defer(cleanup func()) {
	ginkgo.GinkgoHelper()
	e.attempt.Driver.Defer(cleanup)
}

// Triggered records the proof that the bug's precondition came about. A scenario that never calls it cannot pass.
func (e *Env) Triggered(format string, args ...any) {
	e.attempt.Triggered(fmt.Sprintf(format, args...))
}

// Observe records something that a reader of the results would want to know.
func (e *Env) Observe(format string, args ...any) { e.attempt.Observe(format, args...) }

// Unchecked records that a claim could not be checked, and why. Every report shows that, and none words the claim as passed.
func (e *Env) Unchecked(at stage.Stage, claim, why string) { e.client.NoteUnchecked(at, claim, why) }

// Must ends the scenario as "could not test" if err is not nil. It is for setup, and doing completes "could not ...".
func (e *Env) Must(doing string, err error) {
	ginkgo.GinkgoHelper()
	e.attempt.Must(doing, err)
}

// Await waits until the checks hold together, however briefly. A failure names the first check that is unmet.
// For a worker of the scenario's own, [Worker.Await] is shorter.
func (e *Env) Await(ctx context.Context, target state.Target, checks ...check.Check) error {
	return e.await(ctx, wait.Request{Target: target, Checks: checks})
}

// Settle waits until the checks have held together for the time that the user gave as --settle.
func (e *Env) Settle(ctx context.Context, target state.Target, checks ...check.Check) error {
	return e.await(ctx, wait.Request{Target: target, Checks: checks, Settle: e.attempt.Settle})
}

func (e *Env) await(ctx context.Context, request wait.Request) error {
	for _, each := range request.Checks {
		if _, known := e.client.Timeouts[each.Stage]; !known {
			undefined := fmt.Errorf("stage %q is not defined: add its check.Definition to the suite's Stages", each.Stage)
			return attempt.UntestedUnlessStuck(undefined)
		}
	}
	if e.awaitsReboot(request) {
		e.askReboot(request.Target, "wait for a reboot")
	}
	request.Checks = inOrderOfBlame(request.Checks, e.client.Stages)
	_, err := e.client.AwaitProbed(ctx, request)
	if err == nil {
		return attempt.UntestedUnlessStuck(e.attempt.AwaitRestarted(ctx))
	}
	return attempt.UntestedUnlessStuck(e.attempt.LookBeneathDNS(ctx, err))
}

// awaitsReboot reports whether a wait is for a boot that has yet to come.
// The scenario may have caused it with a script or a pod of its own.
func (e *Env) awaitsReboot(request wait.Request) (awaits bool) {
	e.Read(func(c *state.Cluster) {
		host := c.Find(request.Target)
		awaits = host.Node != nil && slices.ContainsFunc(request.Checks, func(each check.Check) bool {
			return each.Stage == stage.Boot && each.Origin == check.Own && each.Judge(host).Status == check.Waiting
		})
	})
	return awaits
}

// inOrderOfBlame moves the check of each added stage behind the last check of the stage that it follows, if there is one.
func inOrderOfBlame(checks []check.Check, added []check.Definition) []check.Check {
	for _, definition := range added {
		isAdded := func(c check.Check) bool { return c.Stage == definition.Stage }
		others := slices.DeleteFunc(slices.Clone(checks), isAdded)
		own := slices.DeleteFunc(slices.Clone(checks), func(c check.Check) bool { return !isAdded(c) })
		for i, other := range slices.Backward(others) {
			if other.Stage == definition.After {
				checks = slices.Insert(others, i+1, own...)
				break
			}
		}
	}
	return checks
}

// until is for setup: it waits a limited time for the run's watches to show the effect of an act.
func (e *Env) until(ctx context.Context, limit time.Duration, doing string, done func(*state.Cluster) bool) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it had not happened after %s", limit))
	defer cancel()
	e.Must(doing, e.client.Timeline.Until(ctx, done))
}
