package driver

import (
	"errors"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/framework/platform"
)

// Plain drives a scenario with no help from Ginkgo, so that several can run at once. Use it within [HostPlain].
type Plain struct {
	deferred []func()

	mu    sync.Mutex
	steps []Step
}

// stopped is the panic that ends the steps.
type stopped struct{ error }

// Run implements [Driver].
func (p *Plain) Run(steps func()) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case stopped:
			err = value.error
		case types.GinkgoError:
			err = endedByGinkgo(value.CodeLocation)
		default:
			err = panicked(value, string(debug.Stack()))
		}
	}()
	steps()
	return nil
}

// RunDeferred implements [Driver].
func (p *Plain) RunDeferred() (first error) {
	// A cleanup may defer another.
	for last := len(p.deferred) - 1; last >= 0; last = len(p.deferred) - 1 {
		cleanup := p.deferred[last]
		p.deferred = p.deferred[:last]
		err := p.Run(cleanup)
		// As in Ginkgo, it is too late for a skip.
		if _, skips := errors.AsType[*platform.NotApplicableError](err); first == nil && !skips {
			first = err
		}
	}
	return first
}

// Steps implements [Driver].
func (p *Plain) Steps() []Step {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.steps)
}

// By implements [Driver].
func (p *Plain) By(step string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steps = append(p.steps, Step{time.Now(), step})
}

// Defer implements [Driver].
func (p *Plain) Defer(cleanup func()) { p.deferred = append(p.deferred, cleanup) }

// Stop implements [Driver].
func (p *Plain) Stop(err error) { panic(stopped{err}) }

// stopAtFailure is Gomega's fail handler. It ends the scenario whose goroutine has made the assertion.
func stopAtFailure(message string, callerSkip ...int) {
	panic(stopped{newFailure(message, types.NewCodeLocation(callerSkip[0]+1))})
}
