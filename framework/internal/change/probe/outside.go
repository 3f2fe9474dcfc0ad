package probe

import (
	"context"
	"maps"

	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// Instance follows the provider's view of a host.
func Instance(ask func(context.Context) (platform.Instance, error)) wait.Probe {
	return poll(field(func(o *state.Observations) **state.Observed[platform.Instance] { return &o.Instance }), ask)
}

// Remains follows what the provider still holds of a removed host.
func Remains(ask func(context.Context) ([]string, error)) wait.Probe {
	return poll(field(func(o *state.Observations) **state.Observed[[]string] { return &o.Remains }), ask)
}

// Evictions follows a drain, one round of evictions at a time.
func Evictions(round func(context.Context) ([]string, error)) wait.Probe {
	return poll(field(func(o *state.Observations) **state.Observed[[]string] { return &o.Evictions }), round)
}

// PodsEnding follows whether other people's pods are still ending on a node.
func PodsEnding(ask func(context.Context) (bool, error)) wait.Probe {
	return poll(field(func(o *state.Observations) **state.Observed[bool] { return &o.PodsEnding }), ask)
}

// Daemon follows the machine-config daemon's pod.
func Daemon(ask func(context.Context) (probed.Workload, error)) wait.Probe {
	return poll(field(func(o *state.Observations) **state.Observed[probed.Workload] { return &o.Daemon }), ask)
}

// Polled runs the probe that a check has brought with it.
func Polled(name string, ask func(context.Context) (any, error)) wait.Probe {
	return poll(func(all *state.Observations, seen state.Observed[any]) {
		polled := map[string]*state.Observed[any]{}
		maps.Copy(polled, all.Polled) // A host that was judged earlier keeps its own findings.
		polled[name] = &seen
		all.Polled = polled
	}, ask)
}
