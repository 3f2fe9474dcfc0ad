package schedule

import (
	"fmt"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/state"
)

// NewJob finds out whether a scenario can run beside others on this cluster.
func NewJob(client *change.Client, s catalogue.Selected, demand workers.Demand) Job {
	var layered bool
	client.Timeline.Read(func(c *state.Cluster) {
		layered = c.Pools["worker"] != nil && state.ImageOf(c.Pools["worker"]).Layered
	})
	job := Job{Scenario: s, Demand: demand}
	switch {
	case s.NeedsAlone() != scenario.Nothing:
		job.Alone = fmt.Sprintf("it needs %s to itself", s.NeedsAlone())
	case s.AtRest():
		job.Alone = "no worker may join while it runs"
	case len(s.Waives) > 0:
		job.Alone = "it may affect nodes that it is not given"
	case demand.AtOnce == 0 || demand.ByHand || client.Traits.Physical:
		job.Alone = "its worker is not a VM from a MachineSet"
	case layered:
		job.Alone = "in image mode new workers wait for each other to get the pool's image"
	}
	return job
}
