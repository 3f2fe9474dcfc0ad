package attempt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// account is an attempt's part of the journal. Every change in it is asked for by a step, put down to somebody else, or a finding.
type account struct {
	// from is the journal's last entry before the scenario began.
	from int
	// name identifies the attempt in the journal's handovers, and given holds the workers that it was handed.
	name  string
	given []state.Target
	// closed is true once the changes to those workers need no more judging, as the scenario has failed anyway.
	closed bool
	// unrestored names the workers that an earlier run has borrowed, and that may still be on their way back.
	unrestored []string
	// shown holds the observations that have been made.
	shown map[string]bool
}

// openAccount begins the attempt's part of the journal.
func (a *Attempt) openAccount() {
	mark := a.Client.Ledger.Mark()
	a.Client.Timeline.Update(func(c *state.Cluster) {
		c.Journal.Run = mark
		a.account.from = c.Journal.Last
	})
	a.account.name = fmt.Sprintf("%s after entry %d", a.ScenarioID, a.account.from)
	a.account.shown = map[string]bool{}
	for _, entry := range a.Client.Ledger.Entries() {
		if entry.Worker != nil && entry.Run != mark {
			a.account.unrestored = append(a.account.unrestored, entry.Worker.Name)
		}
	}
}

// scope picks the changes that one look at the account judges.
type scope int

const (
	ownWorkers scope = iota
	everyNode
)

// Give notes that the scenario has a worker from now on. Scenarios that run beside it then leave that worker to it.
func (a *Attempt) Give(worker state.Target) {
	a.account.given = append(a.account.given, worker)
	if joining := a.handOver(worker, a.account.name); joining {
		a.Client.Ask(worker, "add the worker", journal.Registration, journal.Degraded, journal.Lapse)
	}
}

// Release makes the scenario's workers bystanders of whatever runs next. One that the scenario may have broken stays its own.
func (a *Attempt) Release(passed bool) {
	for _, worker := range a.account.given {
		if passed || a.Borrows(a.Client.Timeline.Find(worker).Name) {
			a.handOver(worker, "")
		}
	}
}

func (a *Attempt) handOver(worker state.Target, to string) (joining bool) {
	a.Client.Timeline.Update(func(c *state.Cluster) {
		host := c.Find(worker)
		entry := store.OfHost(journal.Handover, host)
		entry.Value = to
		joining = host.Node == nil || entry.Joining
		c.Journal.Add(entry)
	})
	return joining
}

// holderOf returns the name of the attempt that had a change's host at the time, or "".
func holderOf(c *state.Cluster, change journal.Entry) string {
	for _, entry := range slices.Backward(c.Journal.Entries) {
		if entry.Seq < change.Seq && entry.What == journal.Handover && entry.SameHost(&change) {
			return entry.Value
		}
	}
	return ""
}

// changes returns the journal's changes that the attempt must judge, the gravest first.
func (a *Attempt) changes(c *state.Cluster, of scope) (changes []journal.Entry) {
	for _, entry := range c.Journal.After(a.account.from) {
		if !entry.IsChange() {
			continue
		}
		holder := holderOf(c, entry)
		own := holder == a.account.name && !a.account.closed
		if own || (of == everyNode && holder == "" && !slices.Contains(a.account.unrestored, entry.Node)) {
			changes = append(changes, entry)
		}
	}
	slices.SortStableFunc(changes, func(x, y journal.Entry) int {
		return slices.Index(journal.Changes, x.What) - slices.Index(journal.Changes, y.What)
	})
	return changes
}

// explanationLag is how long an unexplained change waits for an event from another watch that may explain it.
const explanationLag = 2 * time.Second

// judgeAccount returns an error for each host with a change that is not excused.
func (a *Attempt) judgeAccount(ctx context.Context, of scope) error {
	open := a.unexcused(of)
	if len(open) == 0 {
		return nil
	}
	newest := slices.MaxFunc(open, func(x, y journal.Entry) int { return x.Seq - y.Seq })
	if err := cluster.Sleep(ctx, explanationLag-a.Client.Cluster.Now().Sub(newest.At)); err != nil {
		return err
	}
	// A host gets one line in the failure: its gravest finding, or else the gravest change that kept it from being tested.
	byHost := map[string]error{}
	for _, change := range open {
		host := change.Subject()
		if isFinding(byHost[host]) {
			continue
		}
		if err := a.judgeChange(ctx, change); byHost[host] == nil || isFinding(err) {
			byHost[host] = err
		}
	}
	a.unexcused(of) // What has been explained meanwhile is shown.
	return wait.Merge(state.Sorted(byHost))
}

func isFinding(err error) bool {
	failure, stuck := errors.AsType[*wait.Failure](err)
	return stuck && !failure.Inconclusive
}

// unexcused shows the changes that are somebody else's, and returns those that need a verdict.
func (a *Attempt) unexcused(of scope) (open []journal.Entry) {
	var lines []string
	a.Client.Timeline.Read(func(c *state.Cluster) {
		for _, change := range a.changes(c, of) {
			by := actor.Of(c, change)
			switch a.rulingOn(c, change, by) {
			case asked:
			case shown:
				lines = append(lines, observation(change, by))
			default:
				open = append(open, change)
			}
		}
	})
	for _, line := range lines {
		if !a.account.shown[line] {
			a.account.shown[line] = true
			a.Observe("%s", line)
		}
	}
	return open
}

func observation(change journal.Entry, by actor.Attribution) string {
	if by.Course == actor.Removal {
		return fmt.Sprintf("%s left the cluster meanwhile, which is no finding: %s", change.Subject(), by.Evidence)
	}
	return fmt.Sprintf("%s was changed meanwhile, which is no finding: %s", change.Subject(), by.Evidence)
}

// judgeChange is a wait, so that an answer that may yet change gets its stage's timeout, and so that a recording holds the verdict.
func (a *Attempt) judgeChange(ctx context.Context, change journal.Entry) error {
	judged := check.Check{Stage: change.What.Stage(), Judge: func(host state.Host) check.Verdict {
		by := actor.Of(host.Cluster, change)
		return verdictOn(change, by, a.rulingOn(host.Cluster, change, by), holderOf(host.Cluster, change) != "")
	}}
	_, err := a.Client.Quiet().Await(ctx, wait.Request{Target: state.OfChange(change), Checks: []check.Check{judged}})
	return err
}
