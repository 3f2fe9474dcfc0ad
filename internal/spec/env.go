package spec

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/onsi/gomega"

	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/stock"
)

// Recorder keeps what a scenario found. It must be safe for concurrent use.
type Recorder interface {
	// Trigger is given the proof that the scenario's precondition came about.
	Trigger(proof string)
	Observe(observation string)
}

// Env is one run of one scenario. A method that returns an error is a claim about the product,
// to be asserted on. One that does not is setup: if it fails, the scenario ends as inconclusive.
type Env struct {
	Nodes Nodes

	site     *site.Site
	stock    *stock.Stock
	scenario Scenario
	ask      Ask
	settle   time.Duration
	recorder Recorder

	triggered bool
	// last is the error that a method last returned, which is what a failing Expect was given.
	last error
	// borrowed holds the ledger entries of the existing workers that the scenario may disturb, by node name.
	borrowed map[string]ledger.Entry
	// clones holds the scenario's MachineSets, by name.
	clones map[string]*Clone
	// taken names the Machines that it was given and that had served before.
	taken []string
	// added holds the ledger entries of hosts without a Machine, by node name.
	added map[string]ledger.Entry
	// armed holds when a restart was armed, by node name.
	armed map[string]time.Time

	premises premises

	// cancel ends the scenario when work in the background fails.
	cancel     context.CancelCauseFunc
	background sync.WaitGroup
}

// NewEnv prepares one run of a scenario.
func NewEnv(s *site.Site, workers *stock.Stock, scenario Scenario, ask Ask, settle time.Duration, recorder Recorder) *Env {
	e := &Env{
		site: s, stock: workers, scenario: scenario, ask: ask, settle: settle, recorder: recorder,
		borrowed: map[string]ledger.Entry{}, added: map[string]ledger.Entry{}, armed: map[string]time.Time{},
		clones: map[string]*Clone{},
	}
	e.Nodes = Nodes{e}
	e.premises.mayGo = map[string]bool{}
	return e
}

// Assertion is the error of a failed Expect on something other than an Env method's error.
type Assertion string

func (a Assertion) Error() string { return string(a) }

// Setup wraps what went wrong before the scenario got to its own claim.
type Setup struct {
	Doing string
	Err   error
}

func (s *Setup) Error() string { return fmt.Sprintf("could not %s: %v", s.Doing, s.Err) }

func (s *Setup) Unwrap() error { return s.Err }

// Execute runs the scenario's steps and returns why they did not pass.
func (e *Env) Execute(ctx context.Context) (err error) {
	ctx, e.cancel = context.WithCancelCause(ctx)
	defer e.background.Wait()
	defer e.cancel(nil)

	gomega.RegisterFailHandler(func(message string, _ ...int) { panic(Assertion(message)) })
	defer func() {
		switch stopped := recover().(type) {
		case nil:
		case Assertion:
			if err = e.last; err == nil {
				err = stopped
			}
		case *Setup:
			err = stopped
		default:
			err = fmt.Errorf("nodelife itself panicked, which is a bug in the suite\n\n%v\n%s", stopped, debug.Stack())
		}
	}()
	e.scenario.Run(ctx, e)
	if !e.triggered {
		return errors.New("the scenario ended without proof that its trigger happened")
	}
	return nil
}

// Triggered records the proof that the bug's precondition came about.
func (e *Env) Triggered(format string, args ...any) {
	e.triggered = true
	e.recorder.Trigger(fmt.Sprintf(format, args...))
}

// Observe records something that a reader of the results would want to know.
func (e *Env) Observe(format string, args ...any) { e.recorder.Observe(fmt.Sprintf(format, args...)) }

// claim remembers an error on its way to Expect, whose fail handler is given only text.
func (e *Env) claim(err error) error {
	e.last = err
	return err
}

// must ends the scenario as inconclusive if setup failed.
func (e *Env) must(doing string, err error) {
	if err != nil {
		panic(&Setup{doing, err})
	}
}

// inBackground runs work for the rest of the scenario, and ends the scenario if it fails.
func (e *Env) inBackground(work func() error) {
	e.background.Go(func() {
		if err := work(); err != nil {
			e.cancel(err)
		}
	})
}
