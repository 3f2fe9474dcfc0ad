package probe

import (
	"context"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// Polled pairs a check with its probe, for an observation that only one scenario makes and
// that therefore has no place in [state.Observations]. Both must go into the same wait.
func Polled[T any](s stage.Stage, ask func(context.Context) (T, error), decide func(state.Host, state.Observed[T]) judge.Verdict) (judge.Check, wait.Probe) {
	var seen *state.Observed[T] // Like any observation, it is written and read under the timeline's lock.
	check := judge.Check{Stage: s, Judge: func(host state.Host) judge.Verdict { return decide(host, *seen) }}
	return check, poll(func(*state.Observations) **state.Observed[T] { return &seen }, ask)
}
