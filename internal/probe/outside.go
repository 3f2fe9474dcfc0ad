package probe

import (
	"context"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// Instance follows the provider's view of a host.
func Instance(ask func(context.Context) (platform.Instance, error)) wait.Probe {
	return poll(func(o *state.Observations) **state.Observed[platform.Instance] { return &o.Instance }, ask)
}

// Remains follows what the provider still holds of a removed host.
func Remains(ask func(context.Context) ([]string, error)) wait.Probe {
	return poll(func(o *state.Observations) **state.Observed[[]string] { return &o.Remains }, ask)
}

// Evictions follows a drain, one round of evictions at a time.
func Evictions(round func(context.Context) ([]string, error)) wait.Probe {
	return poll(func(o *state.Observations) **state.Observed[[]string] { return &o.Evictions }, round)
}
