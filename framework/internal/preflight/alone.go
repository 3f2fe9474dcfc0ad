package preflight

import (
	"cmp"
	"fmt"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/state"
)

// WhyAlone says what keeps a scenario from running beside others on this cluster, or returns "".
func WhyAlone(client *change.Client, options flags.Options, s scenario.Scenario, demand workers.Demand) string {
	var layered bool
	client.Timeline.Read(func(c *state.Cluster) {
		layered = c.Pools["worker"] != nil && state.ImageOf(c.Pools["worker"]).Layered
	})
	switch lanes := Rooms(options.Parallel, options.MaxExtraWorkers); {
	case s.Alone != scenario.Nothing:
		return fmt.Sprintf("it needs %s to itself", cmp.Or(s.Alone, "the whole cluster"))
	case s.AtRest():
		return "no worker may join while it runs"
	case len(s.Waives) > 0:
		return "it may affect nodes that it is not given"
	case demand.AtOnce == 0 || demand.ByHand || client.Traits.Physical:
		return "its worker is not a VM from a MachineSet"
	case layered:
		return "in image mode new workers wait for each other to get the pool's image"
	case len(lanes) < 2 || demand.AtOnce > lanes[0]:
		return "--max-extra-workers leaves no room beside it"
	}
	return ""
}

// Rooms divides the extra workers among at most that many lanes, the roomiest first.
func Rooms(lanes, limit int) []int {
	all := make([]int, min(lanes, limit))
	for i := range limit {
		all[i%len(all)]++
	}
	return all
}
