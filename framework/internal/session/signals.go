package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// deliberate is how long after the first signal a Ctrl-C must come to count as a request to abandon cleanup.
// Prow and wrappers such as make deliver one interruption as several signals.
const deliberate = 2 * time.Second

var (
	// errInterrupted is wrapped by the cause of an interruption.
	errInterrupted = errors.New("interrupted")
	// errAbandoned is the cause when the user gives up on cleanup too.
	errAbandoned = errors.New("cleanup was abandoned")
)

// Signals owns the process's signals.
type Signals struct {
	// Work ends at the first signal. Cleanup ends only at a later Ctrl-C.
	Work, Cleanup context.Context

	stopWork, stopCleanup context.CancelCauseFunc
	received              chan os.Signal
}

// listenForSignals starts handling signals until ctx ends or Stop is called.
func listenForSignals(ctx context.Context) *Signals {
	s := &Signals{received: make(chan os.Signal, 8)}
	s.Cleanup, s.stopCleanup = context.WithCancelCause(ctx)
	s.Work, s.stopWork = context.WithCancelCause(s.Cleanup)
	signal.Notify(s.received, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup it is meant to be.
		signal.Notify(s.received, syscall.SIGHUP)
	}
	// Any broken socket raises SIGPIPE, so it means nothing; but with nobody listening, a write
	// to a closed stdout would kill us. The writer sees the error instead, and calls Interrupt.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go s.listen()
	return s
}

func (s *Signals) listen() {
	var first time.Time
	for {
		select {
		case <-s.Cleanup.Done():
			return
		case received := <-s.received:
			if first.IsZero() {
				first = time.Now()
				s.Interrupt("signal: " + received.String())
			} else if received == os.Interrupt && time.Since(first) >= deliberate {
				s.stopCleanup(errAbandoned)
			}
		}
	}
}

// Reclaim takes the signals back from Ginkgo, which subscribes when its suite starts and
// would take Prow's second signal as an order to skip cleanup.
func (s *Signals) Reclaim() {
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	signal.Notify(s.received, os.Interrupt, syscall.SIGTERM)
}

// Interrupt ends the work as a signal would.
func (s *Signals) Interrupt(why string) { s.stopWork(fmt.Errorf("%w (%s)", errInterrupted, why)) }

// Interrupted reports whether the work was told to end.
func (s *Signals) Interrupted() bool { return errors.Is(context.Cause(s.Work), errInterrupted) }

// Abort ends both work and cleanup.
func (s *Signals) Abort(cause error) { s.stopCleanup(cause) }

// Stop releases the signals.
func (s *Signals) Stop() {
	signal.Stop(s.received)
	s.stopCleanup(nil)
}
