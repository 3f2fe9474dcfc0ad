package watch

import (
	"time"

	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
)

// connectivity tells when a watch loses sight of the cluster, and when it has it back.
type connectivity struct {
	feed   *timeline.Timeline
	seeing bool
	// looked is the last look, and outage and suspended are the sums by then.
	looked            time.Time
	outage, suspended time.Duration
}

func newConnectivity(feed *timeline.Timeline) *connectivity {
	c := &connectivity{feed: feed, seeing: true, looked: time.Now()}
	c.outage, _ = feed.Outage()
	return c
}

// look reports whether seeing has changed, and since when. The renewal of a watch is too short to count.
func (c *connectivity) look(now time.Time) (since time.Time, changed bool) {
	const renewal = 500 * time.Millisecond
	outage, cutOff := c.feed.Outage()
	process := c.feed.Wakefulness()
	lost := (cutOff && (!c.seeing || outage-c.outage > renewal)) || process.Suspended > c.suspended || process.CatchingUp > 0
	since = now
	if lost {
		since = c.looked
	}
	changed = lost == c.seeing
	c.seeing, c.looked, c.outage, c.suspended = !lost, now, outage, process.Suspended
	return since, changed
}
