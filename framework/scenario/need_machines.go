package scenario

import (
	"context"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// MachineAPI is the need of a scenario that has no meaning for workers of Cluster API, or that edits a provider spec.
// The reason completes "Cluster API makes its workers, and ...".
func MachineAPI(reason string) Need {
	return Need{Name: "machine-api", Check: func(ctx context.Context, c *Cluster) error {
		source, err := c.SourceMachineSet(ctx)
		if err == nil && state.ByClusterAPI(source) {
			return platform.NotApplicable("Cluster API makes its workers, and %s", reason)
		}
		return err
	}}
}

// MovableMachines is for [Env.TakeMovableWorker]. It is a cluster that mirrors its Machines between the Machine API and Cluster API.
var MovableMachines = Need{
	Name:   "migration",
	Effect: "hands a Machine of its own to Cluster API, and back",
	Check: func(ctx context.Context, c *Cluster) error {
		_, err := c.client.MovableSource(ctx)
		return err
	},
}
