package run

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/state"
)

// whyAlone says what keeps a scenario from running beside others on this cluster, or returns "".
func whyAlone(client *change.Client, options Options, s scenario.Scenario, demand workers.Demand) string {
	var layered bool
	client.Timeline.Read(func(c *state.Cluster) { layered = c.Pools["worker"] != nil && state.ImageOf(c.Pools["worker"]).Layered })
	switch lanes := rooms(options.Parallel, options.MaxExtraWorkers); {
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

// overlap runs those of the scenarios side by side that cannot affect each other, and leaves the rest to the main lane.
func (r *Runner) overlap(scenarios []Selected) {
	if now := r.standing.get(); now.halted != "" || now.unclean != nil || r.signals.Work.Err() != nil {
		return
	}
	var jobs []job
	for _, selected := range scenarios {
		if demand := r.main.demand(r.signals.Work, selected); demand != nil && whyAlone(r.client, r.options, selected.Scenario, *demand) == "" {
			jobs = append(jobs, job{selected, *demand})
		}
	}
	if len(jobs) < 2 {
		return
	}
	for _, each := range jobs {
		r.overlapped[each.ID] = true
	}
	q := newQueue(jobs, rooms(min(r.options.Parallel, len(jobs)), r.options.MaxExtraWorkers))
	r.printer.Restart()
	r.printer.Line(console.Heading, "\n%d scenarios run side by side, up to %d at once", len(jobs), len(q.rooms))
	r.main.networkProven = false
	attempt.AssertBeside()
	for more := true; more; {
		var lanes sync.WaitGroup
		for number := range q.rooms {
			lanes.Go(func() { r.serve(q, number) })
		}
		lanes.Wait()
		var suspects []*series
		if suspects, more = q.resume(); len(suspects) > 1 {
			r.findOwner(suspects)
		}
	}
}

// serve runs a lane until the queue has nothing more for it. One lane ends by getting a worker ready for the main one.
func (r *Runner) serve(q *queue, number int) {
	l := r.newLane(r.client.Beside(), r.printer.Beside(), q.rooms[number])
	l.later = func(after Selected, ending bool) []Selected {
		demand := *l.demand(r.signals.Work, after)
		// A lane chooses as late as it can, unless it has room to boot the next scenario's worker meanwhile.
		if !ending && demand.AtOnce >= q.rooms[number] {
			return nil
		}
		if next, has := q.promise(number, demand.Leaves > 0); has {
			return []Selected{next.Selected}
		}
		// The lane has a worker to pass on, or can still order one when its scenario takes its own.
		canSupply := demand.Leaves > 0 || l.workers.Held() > 0 || (!ending && demand.Takes > 0)
		if q.supplies(number, canSupply) {
			return r.disruptiveInMain()
		}
		return nil
	}
	for s := q.start(number); s != nil; s = q.start(number) {
		l.runBeside(s)
	}
	if q.supplies(number, false) {
		r.main.workers.Adopt(l.workers)
	}
	l.close()
}

func (r *Runner) disruptiveInMain() (rest []Selected) {
	for _, each := range r.planned {
		if each.Disruptive() && !r.overlapped[each.ID] {
			rest = append(rest, each)
		}
	}
	return rest
}

// runBeside runs every repeat of a scenario.
func (l *lane) runBeside(s *series) {
	l.printer.Label(s.ID)
	l.begin(s)
	for number := 1; !s.over; number++ {
		l.newRepeat(s, number).runBeside()
	}
}

// close removes what a lane that runs nothing more still has. The namespace stays if a check that was put off needs it.
func (l *lane) close() {
	if now := l.standing.get(); !now.kept && !l.lostLease() {
		left := l.workers.End("", false)
		if len(now.recheck) == 0 {
			left = append(left, l.client.LeaveNamespace()...)
		}
		l.undoOrRefuse(left)
	}
}
