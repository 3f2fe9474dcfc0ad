package spec

import (
	"context"
	"fmt"
	"strings"

	"github.com/nodelife/nodelife/internal/stock"
)

// What a scenario can do with extra workers. See [Scenario.Workers].
var (
	// AddsOne boots a worker whose join is under test, and removes it.
	AddsOne = stock.Demand{AtOnce: 1}
	// SharesOne takes a worker, and proves at its end that it is healthy again.
	SharesOne = stock.Demand{AtOnce: 1, Takes: 1, Leaves: 1}
	// SpendsOne takes a worker that is of no use afterwards.
	SpendsOne = stock.Demand{AtOnce: 1, Takes: 1, Sets: stock.OneEach}
	// SpendsTwo does that twice, in turn.
	SpendsTwo = stock.Demand{AtOnce: 1, Takes: 2, Sets: stock.OneEach}
	// ReplacesOne takes a worker and leaves its healthy replacement.
	ReplacesOne = stock.Demand{AtOnce: 1, Takes: 1, Leaves: 1, Sets: stock.OneEach, Replaces: true}
	// ReplacesOneOfTwo also takes a second, which it spares.
	ReplacesOneOfTwo = stock.Demand{AtOnce: 2, Takes: 2, Leaves: 2, Sets: stock.OneEach, Replaces: true}
	// SpendsOneOfTwo takes two workers of one MachineSet, and leaves the older.
	SpendsOneOfTwo = stock.Demand{AtOnce: 2, Takes: 2, Leaves: 1, Sets: stock.OneForAll}
)

// DisposableWorker returns a healthy worker that the scenario may destroy. It may have served an
// earlier scenario, but is never one of the cluster's own. The scenario must need [DisposableMachine].
func (e *Env) DisposableWorker(ctx context.Context) Member { return e.DisposableWorkers(ctx, 1)[0] }

// DisposableWorkers is DisposableWorker for several, which boot side by side, each in a MachineSet of its own.
func (e *Env) DisposableWorkers(ctx context.Context, count int) []Member {
	members := make([]Member, count)
	for i := range members {
		lot, err := e.stock.Take(ctx, e.recorder.Observe)
		e.must("get a disposable worker", err)
		e.taken = append(e.taken, lot.Proven...)
		members[i] = e.clone(ctx, lot).AddMachine(ctx)
	}
	for i, member := range members {
		members[i] = member.onceHealthy(ctx)
		if served := member.Clone.lot.Served; len(served) > 0 {
			e.Observe("%s is healthy after %s, and serves again", members[i].Node.Name, strings.Join(served, ", "))
		}
	}
	e.refill(ctx)
	return members
}

// AddWorker gives the clone one more worker, and returns it once it is healthy.
func (c *Clone) AddWorker(ctx context.Context) Member { return c.AddMachine(ctx).onceHealthy(ctx) }

// onceHealthy proves every stage afresh, and reserves the worker.
func (m Member) onceHealthy(ctx context.Context) Member {
	const doing = "get a healthy disposable worker"
	e := m.Clone.env
	e.must(doing, e.await(ctx, m.Target(), 0, e.readyForUse()))
	found := e.site.Timeline.Find(m.Target())
	if found.Node == nil || found.Machine == nil {
		e.must(doing, fmt.Errorf("%s went as soon as it was healthy", found.Name))
	}
	m.Node, m.machine = found.Node, found.Machine
	_, err := e.site.NoteHosts(ctx, m.Clone.lot.Entry)
	e.must(doing, err)
	e.reserve(ctx, m.Node)
	return m
}

// refill orders workers ahead of need. If that fails, whoever needs one orders it again.
func (e *Env) refill(ctx context.Context) {
	sets, err := e.stock.Refill(ctx)
	for _, set := range sets {
		e.Observe("a worker for later use boots meanwhile, in MachineSet %s", set)
	}
	if err != nil && ctx.Err() == nil {
		e.Observe("could not order a worker for later use: %v", err)
	}
}
