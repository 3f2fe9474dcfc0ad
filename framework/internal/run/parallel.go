package run

import (
	"context"
	"sync"

	"github.com/nodelife/nodelife/framework/internal/attempt/driver"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/preflight"
	"github.com/nodelife/nodelife/framework/internal/report/console"
)

// runSideBySide runs those of the scenarios in lanes that cannot affect each other, and leaves the rest to the main lane.
func (r *Runner) runSideBySide(ctx context.Context, scenarios []catalogue.Selected) {
	if now := r.state.get(); now.halted != "" || now.unclean != nil || ctx.Err() != nil {
		return
	}
	options := r.session.Options
	var jobs []job
	for _, selected := range scenarios {
		demand := r.main.demand(ctx, selected)
		if demand != nil && preflight.WhyAlone(r.session.Client, options, selected.Scenario, *demand) == "" {
			jobs = append(jobs, job{selected, *demand})
		}
	}
	if len(jobs) < 2 {
		return
	}
	for _, each := range jobs {
		r.inLanes[each.scenario.ID] = true
	}
	q := newQueue(jobs, preflight.Rooms(min(options.Parallel, len(jobs)), options.MaxExtraWorkers))
	r.session.Printer.Restart()
	r.session.Printer.Line(console.Heading, "\n%d scenarios run side by side, up to %d at once", len(jobs), len(q.rooms))
	for {
		var lanes sync.WaitGroup
		for number := range q.rooms {
			lanes.Go(func() { r.serve(ctx, q, number) })
		}
		// The lanes end when the queue is empty, or early when another node was harmed.
		lanes.Wait()
		suspects, more := q.resume()
		if len(suspects) > 1 {
			r.findCulprit(ctx, suspects)
		}
		if !more {
			return
		}
	}
}

// serve runs a lane until the queue has nothing more for it.
func (r *Runner) serve(ctx context.Context, q *queue, number int) {
	l := r.newSideLane(q.rooms[number])
	defer l.close()
	l.later = func(after catalogue.Selected, ending bool) []catalogue.Selected {
		demand := l.demand(ctx, after)
		// A lane chooses as late as it can, unless it has room to boot the next scenario's worker meanwhile.
		if !ending && demand.AtOnce >= q.rooms[number] {
			return nil
		}
		if next, has := q.promise(number, demand.Leaves > 0); has {
			return []catalogue.Selected{next.scenario}
		}
		return nil
	}
	for s := q.start(number); s != nil; s = q.start(number) {
		l.runSeries(ctx, s)
	}
}

func (r *Runner) newSideLane(room int) *lane {
	return r.newLane(r.session.Client.ForLane(), r.session.Printer.ForLane(), room)
}

// runSeries runs every repeat of a scenario in a side lane.
func (l *lane) runSeries(ctx context.Context, s *series) {
	l.printer.Label(s.scenario.ID)
	l.runner.begin(s)
	for number := 1; !s.over; number++ {
		newLife(l, s, number, &driver.Plain{}).live(ctx)
	}
}

// close removes what a side lane still has. The namespace stays if a check that was put off needs it.
func (l *lane) close() {
	now := l.state.get()
	if now.kept || l.runner.session.LostLease() {
		return
	}
	left := l.workers.End("", false)
	if len(now.recheck) == 0 {
		left = append(left, l.client.LeaveNamespace()...)
	}
	l.undo(left)
}
