package busy

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

// span is a range of seconds.
type span struct{ least, most int }

func (s span) pick(chance *rand.Rand) time.Duration {
	return time.Duration(s.least)*time.Second + time.Duration(chance.Float64()*float64(s.most-s.least)*float64(time.Second))
}

// neighbour does one act after another, each of them undone before the next.
type neighbour struct {
	// gap passes between two acts, and hold between an act and its undoing.
	gap, hold span
	// plan only reads. It chooses the act by a seeded number, and returns nil if there is nothing to act on.
	plan func(ctx context.Context, choice int) (*deed, error)
}

// deed is an act that is about to be done.
type deed struct {
	kind   Kind
	target string
	do     func(context.Context) error
	// undo is repeated until it returns nil, which says that the cluster is as it was. It follows a failed do as well.
	undo func(context.Context) error
}

// startNeighbours sets the rates. A scenario takes from 10 s to some minutes on the lab, so most meet some act.
// The acts that a scenario may have to give way to are rare and short, and so are boots, which cost CPU.
func (c *Cluster) startNeighbours(ctx context.Context) error {
	reaping := span{400, 1000}
	if c.config.AttachesVolumes { // At the usual rate, two in three runs that wait for a detachment would lose their namespace.
		reaping = span{1200, 3000}
	}
	neighbours := []neighbour{
		{gap: span{15, 45}, plan: c.planDeploy},
		{gap: span{15, 45}, hold: span{2, 8}, plan: c.planReapScratch},
		{gap: span{60, 180}, hold: span{8, 20}, plan: c.planCordon},
		{gap: span{150, 330}, hold: span{5, 15}, plan: c.planPausePool},
		{gap: reaping, plan: c.planReapSuite},
	}
	sets, err := c.createMachineSets(ctx)
	if err != nil {
		return err
	}
	if sets != nil {
		neighbours = append(neighbours, neighbour{gap: span{45, 135}, hold: span{10, 30}, plan: sets.plan})
	}
	for i, n := range neighbours {
		// With a source of its own, a neighbour's schedule does not depend on the others' pace.
		go c.live(ctx, n, rand.New(rand.NewPCG(c.config.Seed, uint64(i))))
	}
	return nil
}

const tick = 200 * time.Millisecond

// live has a neighbour do its acts until ctx ends.
func (c *Cluster) live(ctx context.Context, n neighbour, chance *rand.Rand) {
	// The lab starts somewhere within a gap, or its first minutes would be quiet.
	gap := time.Duration(chance.Float64() * float64(n.gap.pick(chance)))
	for ; ctx.Err() == nil; gap = n.gap.pick(chance) {
		hold, choice := n.hold.pick(chance), chance.Int()
		// Only unpaused time counts, or every neighbour would act at the moment of a resume.
		for gap > 0 && sleep(ctx, tick) {
			if !c.paused() {
				gap -= tick
			}
		}
		var planned *deed
		err := kube.Await(ctx, func(ctx context.Context) (err error) {
			planned, err = n.plan(ctx, choice)
			return err
		})
		if err == nil && planned != nil {
			c.perform(ctx, planned, hold)
		}
	}
}

func (c *Cluster) perform(ctx context.Context, d *deed, hold time.Duration) {
	c.mu.Lock()
	index, paused := len(c.record.Acts), c.record.Paused
	if !paused {
		c.record.Acts = append(c.record.Acts, Act{Kind: d.kind, Target: d.target, Started: time.Now().UTC()})
	}
	c.mu.Unlock()
	if paused {
		return
	}
	err := d.do(ctx)
	for err == nil && hold > 0 && !c.paused() && sleep(ctx, tick) {
		hold -= tick
	}
	err = errors.Join(err, kube.Await(ctx, d.undo))

	c.mu.Lock()
	defer c.mu.Unlock()
	c.record.Acts[index].Ended = time.Now().UTC()
	if err != nil {
		c.record.Acts[index].Error = err.Error()
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
