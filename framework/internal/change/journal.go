package change

import (
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// Ask enters in the journal that a step is about to change a host, so that the change is not blamed on the product.
// purpose is what the step is meant to cause, and sideEffects are the changes that may come with that.
func (c *Client) Ask(target state.Target, step string, purpose journal.What, sideEffects ...journal.What) {
	c.Timeline.Update(func(current *state.Cluster) {
		entry := store.OfHost(journal.Ask, current.Find(target))
		entry.Detail = "the scenario had asked to " + step
		entry.Purpose = purpose
		entry.SideEffects = sideEffects
		current.Journal.Add(entry)
	})
}
