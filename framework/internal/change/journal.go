package change

import (
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// Ask enters in the journal that a step is about to change a host, so that the change is not blamed on the product.
// purpose is what the step is meant to cause, and sideEffects are the changes that may come with that.
func (c *Client) Ask(target state.Target, step string, purpose journal.What, sideEffects ...journal.What) {
	c.announce(journal.Ask, target, "the scenario had asked to "+step, purpose, sideEffects)
}

func (c *Client) announce(what journal.What, target state.Target, detail string, purpose journal.What, sideEffects []journal.What) {
	c.Timeline.Update(func(current *state.Cluster) {
		entry := store.OfHost(what, current.Find(target))
		entry.Detail, entry.Purpose, entry.SideEffects = detail, purpose, sideEffects
		current.Journal.Add(entry)
	})
}

// Interrupt is [Client.Ask] for a restart by --interrupt, beside which the scenario's steps go on. It holds until over is called.
func (c *Client) Interrupt(target state.Target, act string, purpose journal.What, sideEffects ...journal.What) (over func()) {
	enter := func(what journal.What) {
		c.announce(what, target, "the run had been asked to "+act, purpose, sideEffects)
	}
	enter(journal.Interruption)
	return func() { enter(journal.InterruptionEnd) }
}
