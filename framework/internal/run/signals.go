package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// deliberate is how long after the first signal a Ctrl-C must come to count as a second wish.
// Prow and wrappers such as make deliver one wish as several signals.
const deliberate = 2 * time.Second

var (
	// errInterrupted is wrapped by the cause of an interruption.
	errInterrupted = errors.New("interrupted")
	// errAbandoned is the cause when the user gives up on cleanup too.
	errAbandoned = errors.New("cleanup was abandoned")
)

// signalHandler owns the process's signals.
type signalHandler struct {
	// Work ends at the first signal. Cleanup ends only at a later Ctrl-C.
	Work, Cleanup context.Context

	stopWork, stopCleanup context.CancelCauseFunc
	signals               chan os.Signal
}

// listenForSignals starts handling signals until ctx ends or Stop is called.
func listenForSignals(ctx context.Context) *signalHandler {
	h := &signalHandler{signals: make(chan os.Signal, 8)}
	h.Cleanup, h.stopCleanup = context.WithCancelCause(ctx)
	h.Work, h.stopWork = context.WithCancelCause(h.Cleanup)
	signal.Notify(h.signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup it is meant to be.
		signal.Notify(h.signals, syscall.SIGHUP)
	}
	// Any broken socket raises SIGPIPE, so it means nothing; but with nobody listening, a write
	// to a closed stdout would kill us. The writer sees the error instead, and calls Interrupt.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go h.listen()
	return h
}

func (h *signalHandler) listen() {
	var first time.Time
	for {
		select {
		case <-h.Cleanup.Done():
			return
		case received := <-h.signals:
			if first.IsZero() {
				first = time.Now()
				h.Interrupt("signal: " + received.String())
			} else if received == os.Interrupt && time.Since(first) >= deliberate {
				h.stopCleanup(errAbandoned)
			}
		}
	}
}

// Reclaim takes the signals back from Ginkgo, which subscribes when its suite starts and
// would take Prow's second signal as an order to skip cleanup.
func (h *signalHandler) Reclaim() {
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	signal.Notify(h.signals, os.Interrupt, syscall.SIGTERM)
}

// Interrupt ends the work as a signal would.
func (h *signalHandler) Interrupt(why string) { h.stopWork(fmt.Errorf("%w (%s)", errInterrupted, why)) }

// Interrupted reports whether the work was told to end.
func (h *signalHandler) Interrupted() bool { return errors.Is(context.Cause(h.Work), errInterrupted) }

// Abort ends both work and cleanup.
func (h *signalHandler) Abort(cause error) { h.stopCleanup(cause) }

// Stop releases the signals.
func (h *signalHandler) Stop() {
	signal.Stop(h.signals)
	h.stopCleanup(nil)
}
