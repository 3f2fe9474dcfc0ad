// Package audit judges every host and pool of a cluster at one moment, with the stages that
// scenarios wait on. Where a wait lets time pass, an audit reads the age off the objects.
package audit

import (
	"maps"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/dump"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Options adjust an audit.
type Options struct {
	// Timeouts replace the platform's default timeouts for the stages that they name.
	Timeouts wait.Timeouts
	// Ignore leaves hosts out of the report. It may be nil.
	Ignore func(state.Host) bool
}

// The stages that objects alone decide: those of a member, and those of a host on its way out.
var (
	memberStages  = check.JoinedStages()
	leavingStages = []stage.Stage{stage.Drain, stage.Removed}
)

type auditor struct {
	cluster  *state.Cluster
	timeouts wait.Timeouts
	report   *Report
	// pools holds what the hosts of each pool showed, by the pool's name.
	pools map[string]*membership
	// unknowns indexes the report's.
	unknowns map[[2]string]int
}

// Judge audits a snapshot, whose Taken is the clock.
func Judge(c *state.Cluster, options Options) *Report {
	a := &auditor{cluster: c, timeouts: wait.DefaultTimeouts(c.Traits()), report: NewReport(), unknowns: map[[2]string]int{}}
	maps.Copy(a.timeouts, options.Timeouts)
	a.report.Time, a.report.Cluster.Platform = c.Taken, string(c.Platform)

	hosts := slices.DeleteFunc(c.Hosts(), isInert)
	members := a.enrol(hosts)
	for i, host := range hosts {
		standing := a.judgeHost(host, members[i])
		members[i].note(host, standing)
		if options.Ignore == nil || !options.Ignore(host) {
			a.record(host, standing)
		}
	}
	for _, pool := range state.Sorted(c.Pools) {
		a.judgePool(pool, a.pools[pool.Name])
	}
	a.report.decide()
	return a.report
}

// OfDump audits a dump.
func OfDump(d *dump.Dump, options Options) *Report {
	report := Judge(d.Cluster, options)
	report.Cluster.ID, report.Cluster.Version = d.ID, d.Version
	report.Unreadable = append(report.Unreadable, d.Unreadable...)
	report.decide()
	return report
}

// isInert reports whether a host is only a Machine that an installer left where nothing acts on Machines.
func isInert(host state.Host) bool {
	return host.Node == nil && host.Machine != nil && state.Phase(host.Machine) == "" && !check.HasMachineAPI(host.Cluster.Platform)
}

// standing is one host's stages, in order.
type standing []cell

type cell struct {
	stage   stage.Stage
	mark    Mark
	verdict check.Verdict
}

func (s standing) first(mark Mark) *cell {
	if i := slices.IndexFunc(s, func(c cell) bool { return c.mark == mark }); i >= 0 {
		return &s[i]
	}
	return nil
}

// judgeHost marks at most one stage as stuck: the first that is past its time.
func (a *auditor) judgeHost(host state.Host, pool *membership) standing {
	stages, leaving := memberStages, check.Leaving(host)
	if leaving {
		stages = leavingStages
	}
	var cells standing
	// A stage's clock runs only once those before it are through, so it may use up their time too.
	var before time.Duration
	for _, s := range stages {
		verdict := check.Judge(s, host)
		if s == stage.MachineConfig {
			verdict = pool.date(host, verdict)
		}
		mark := a.mark(s, verdict, before)
		if s == stage.Ready && !verdict.Met() && host.Node != nil && state.IsReady(host.Node) {
			// An administrator may keep a node cordoned for as long as they like.
			if cordon := check.StrangersCordon(host); !cordon.Met() {
				verdict.Cause, verdict.Details, mark = cordon.Cause, cordon.Details, Waiting
			}
		}
		if cells.first(Stuck) != nil && (mark == Stuck || mark == Waiting) {
			mark = Unmet
		}
		if mark == Unjudged && verdict.Status != check.Unknown {
			verdict.Cause = "nothing says for how long: " + verdict.Cause
		}
		cells = append(cells, cell{s, mark, verdict})
		switch {
		case mark == Waiting && leaving:
			return cells // The removal starts when the drain ends.
		case host.Node == nil && !leaving && (mark == Stuck || mark == Waiting):
			return cells // All that the later stages could say is that there is no Node.
		case mark == Waiting, mark == Unjudged && host.Node == nil && !host.Vanished && !leaving:
			before += a.timeouts.Allowance(s, verdict)
		}
	}
	return cells
}

func (a *auditor) mark(s stage.Stage, verdict check.Verdict, extra time.Duration) Mark {
	switch {
	case verdict.Status == check.Holds:
		return OK
	case verdict.Status == check.NotApplicable:
		return NotApplicable
	case verdict.Status == check.Terminal:
		return Stuck
	case verdict.Queued:
		return Waiting
	case verdict.Status == check.Unknown, verdict.Since.IsZero():
		return Unjudged
	case a.cluster.Age(verdict.Since) > a.timeouts.Allowance(s, verdict)+extra:
		return Stuck
	}
	return Waiting
}

func (a *auditor) record(host state.Host, cells standing) {
	r := a.report
	if host.Node != nil {
		r.Nodes++
	}
	row := Row{Name: host.Name, Machine: host.MachineName, Stages: make(map[stage.Stage]Mark, len(cells))}
	for _, c := range cells {
		row.Stages[c.stage] = c.mark
		if c.mark == Unjudged {
			unknown := a.unknown(c.stage, c.verdict.Cause)
			unknown.Nodes = append(unknown.Nodes, host.Name)
		}
	}
	r.Hosts = append(r.Hosts, row)
	if stuck := cells.first(Stuck); stuck != nil {
		finding := newItem(stuck.stage, host, stuck.verdict)
		finding.Inspect = inspect(stuck.stage, host)
		r.Findings = append(r.Findings, finding)
	} else if waiting := cells.first(Waiting); waiting != nil {
		r.InProgress = append(r.InProgress, newItem(waiting.stage, host, waiting.verdict))
	}
}

// inspect points at the Node where it is the Node alone that is being deleted.
func inspect(s stage.Stage, host state.Host) string {
	if s == stage.Removed && (host.Machine == nil || host.Machine.DeletionTimestamp == nil) {
		host.MachineName = ""
	}
	return check.DefinitionOf(s).Command(host)
}

// unknown returns the one entry that all hosts share which could not be judged for the same reason.
func (a *auditor) unknown(s stage.Stage, cause string) *Unknown {
	key := [2]string{string(s), cause}
	if _, ok := a.unknowns[key]; !ok {
		a.unknowns[key] = len(a.report.Unknowns)
		a.report.Unknowns = append(a.report.Unknowns, Unknown{Stage: s, Message: cause})
	}
	return &a.report.Unknowns[a.unknowns[key]]
}

func newItem(s stage.Stage, host state.Host, verdict check.Verdict) Item {
	item := Item{
		Stage: s, Node: host.Name, Machine: host.MachineName, Message: message(verdict.Cause, verdict.Details),
		Cause: verdict.Cause, Details: verdict.Details, host: host, verdict: verdict,
	}
	if verdict.Status != check.Terminal { // A Machine does not say when it failed.
		item.Since = verdict.Since.UTC()
	}
	return item
}
