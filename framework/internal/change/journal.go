package change

import (
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/state"
)

// Ask says in the journal that a step is about to cause some changes to a host, so that they are not taken for the product's.
// The change that the step is for comes first.
func (s *Client) Ask(target state.Target, step string, changes ...tracked.What) {
	s.Timeline.Update(func(c *state.Cluster) {
		entry := store.OfHost(tracked.Ask, c.Find(target))
		entry.Detail, entry.Asks = "the scenario had asked to "+step, changes
		store.Journal(c).Add(entry)
	})
}
