package change

import (
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// Ask says in the journal that a step is about to cause some changes to a host, so that they are not taken for the product's.
// The change that the step is for comes first.
func (s *Client) Ask(target state.Target, step string, changes ...journal.What) {
	s.Timeline.Update(func(c *state.Cluster) {
		entry := store.OfHost(journal.Ask, c.Find(target))
		entry.Detail, entry.Asks = "the scenario had asked to "+step, changes
		c.Journal.Add(entry)
	})
}
