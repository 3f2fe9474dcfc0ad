// Package power gives a lab host the interim states that every provider has:
// a request is accepted at once and takes effect a little later.
package power

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/jitter"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// Dwell is how long an interim state lasts at least: enough for a poller to meet it.
const Dwell = time.Second

// State is where a host is in its life.
type State int

// The states, each interim one before the state that it leads to.
const (
	Starting State = iota
	Running
	Stopping
	Stopped
	Deleting
	Deleted
)

// Host is a lab host under a provider's control. Its methods are safe for concurrent use.
// Their context bounds the work that follows the call, so it is the lab's and not a request's.
type Host struct {
	// Spec is what the host was made from.
	Spec provider.HostSpec

	hardware provider.Hosts
	mu       sync.Mutex
	state    State
	// settled is closed when the latest request has taken effect.
	settled chan struct{}
}

// New makes a host that is powered off.
func New(ctx context.Context, hardware provider.Hosts, spec provider.HostSpec) (*Host, error) {
	if err := hardware.Create(ctx, spec); err != nil {
		return nil, fmt.Errorf("creating host %s: %w", spec.ID, err)
	}
	settled := make(chan struct{})
	close(settled)
	return &Host{Spec: spec, hardware: hardware, state: Stopped, settled: settled}, nil
}

// State returns the host's state.
func (h *Host) State() State {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.state
}

// Console returns what the host has written to its console.
func (h *Host) Console() (string, error) { return h.hardware.Console(h.Spec.ID) }

// Start powers the host on. The channel is closed once that has happened.
func (h *Host) Start(ctx context.Context) <-chan struct{} {
	return h.request(ctx, Starting, Running, h.hardware.PowerOn)
}

// Stop powers the host off. The channel is closed once that has happened.
func (h *Host) Stop(ctx context.Context) <-chan struct{} {
	return h.request(ctx, Stopping, Stopped, h.hardware.PowerOff)
}

// Delete destroys the host for good. The channel is closed once that has happened.
func (h *Host) Delete(ctx context.Context) <-chan struct{} {
	return h.request(ctx, Deleting, Deleted, h.hardware.Destroy)
}

// request queues act behind earlier requests, so that a stop and a start make a reboot.
func (h *Host) request(ctx context.Context, interim, final State, act func(context.Context, string) error) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.state == interim || h.state == final || h.state >= Deleting {
		return h.settled
	}
	previous, settled := h.settled, make(chan struct{})
	h.state, h.settled = interim, settled
	go func() {
		defer close(settled)
		<-previous
		select {
		case <-ctx.Done():
			return
		case <-time.After(jitter.Add(Dwell)):
		}
		// A real host needs minutes to reach its kubelet, so one that is deleted as it starts never files a CSR.
		if interim == Starting && h.State() == Deleting {
			return
		}
		if err := act(ctx, h.Spec.ID); err != nil {
			// The host stays in its interim state, which is how a provider shows a stuck one.
			slog.Error("a host did not follow its provider", "host", h.Spec.ID, "error", err)
			return
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.settled == settled {
			h.state = final
		}
	}()
	return settled
}
