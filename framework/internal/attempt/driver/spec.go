package driver

import (
	"errors"
	"iter"
	"sync"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/framework/platform"
)

// spec drives a scenario that has the current Ginkgo spec to itself.
type spec struct {
	// pause returns to Ginkgo until its next node of this spec begins.
	pause func()
	steps func()
	// stops holds the error behind each message that Stop gave to Ginkgo, which keeps only text.
	stops sync.Map
}

// InSpec calls life with a driver for the current spec. Call it last in the body of an It.
//
// Ginkgo tells of a failure only after the node that failed, and runs each cleanup as a node of its own.
// So that life can still be one straight function, it is a coroutine which pauses while those nodes run.
func InSpec(life func(Driver)) {
	useGomega(ginkgo.Fail)
	s := &spec{}
	next, _ := iter.Pull(func(yield func(struct{}) bool) {
		s.pause = func() { yield(struct{}{}) }
		life(s)
	})
	resume := func() { next() }

	resume() // Life goes as far as Run, or ends without any steps.
	if s.steps == nil {
		return
	}
	// Cleanups run in reverse, so these two enclose the scenario's own.
	ginkgo.DeferCleanup(resume)       // RunDeferred returns.
	defer ginkgo.DeferCleanup(resume) // Run returns.
	s.steps()
}

func (s *spec) Run(steps func()) error {
	s.steps = steps
	s.pause()
	return s.err(ginkgo.CurrentSpecReport())
}

func (s *spec) RunDeferred() error {
	failedBefore := ginkgo.CurrentSpecReport().Failed()
	s.pause()
	if report := ginkgo.CurrentSpecReport(); report.Failed() && !failedBefore {
		return s.err(report)
	}
	return nil
}

// err returns why the spec has not passed so far, or nil.
func (s *spec) err(report ginkgo.SpecReport) error {
	failure := report.Failure
	if stop, known := s.stops.Load(failure.Message); known {
		return stop.(error)
	}
	switch {
	case failure.IsZero():
		return nil
	case report.State == types.SpecStateSkipped:
		return &platform.NotApplicableError{Reason: failure.Message}
	case report.State == types.SpecStatePanicked:
		return panicked(failure.ForwardedPanic, failure.Location.FullStackTrace)
	case report.State != types.SpecStateFailed:
		return errors.New(failure.Message)
	}
	return newFailure(failure.Message, failure.Location)
}

// Steps reads the spec's events, since Ginkgo offers no hook for By.
func (s *spec) Steps() (steps []Step) {
	for _, event := range ginkgo.CurrentSpecReport().SpecEvents.WithType(types.SpecEventByStart) {
		steps = append(steps, Step{event.TimelineLocation.Time, event.Message})
	}
	return steps
}

func (s *spec) By(step string) {
	ginkgo.GinkgoHelper()
	ginkgo.By(step)
}

func (s *spec) Defer(cleanup func()) {
	ginkgo.GinkgoHelper()
	ginkgo.DeferCleanup(cleanup)
}

func (s *spec) Stop(err error) {
	ginkgo.GinkgoHelper()
	s.stops.Store(err.Error(), err)
	if _, skips := errors.AsType[*platform.NotApplicableError](err); skips {
		ginkgo.Skip(err.Error())
	}
	ginkgo.Fail(err.Error())
}
