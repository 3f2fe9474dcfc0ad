// Package audit judges every host and pool of a cluster at one moment, with the stages that
// scenarios wait on. Where a wait lets time pass, an audit reads the age off the objects.
package audit

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/diagnose"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/dump"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Options adjust an audit.
type Options struct {
	// Timeouts replace the platform's default timeouts for the stages that they name.
	Timeouts wait.Timeouts
	// MetalTimeouts, if set, are those of a cloud's bare-metal instances. Otherwise Timeouts replace those defaults too.
	MetalTimeouts wait.Timeouts
	// Ignore leaves hosts out of the report. It may be nil.
	Ignore func(state.Host) bool
	// Names, if there are any, narrow the report to those hosts and to what holds them up. See [CheckNames].
	Names []string
	// Console, if set, reads the consoles of a live cluster's silent hosts.
	Console platform.ConsoleReader
	// Traits, if set, replace the defaults of a live cluster's platform.
	Traits *platform.Traits
	// Ledger is set for an audit that stands alone. It then tells the hosts of a live run from what a dead run has left.
	Ledger *LedgerReader
}

// The stages that objects alone decide: those of a member, and those of a host on its way out.
var (
	memberStages  = check.JoinedStages()
	leavingStages = []stage.Stage{stage.Drain, stage.Removed}
)

type auditor struct {
	snapshot.Snapshot
	timeouts wait.Timeouts
	// metal holds the timeouts of a cloud's bare-metal instances.
	metal  wait.Timeouts
	report *Report
	// ignoresRuns is true within a run, whose own objects may be in any state.
	ignoresRuns bool
	runs        *runs
	peers       *peers
	twins       twins
	asked       selection
	// pools holds what the hosts of each pool showed, by the pool's name.
	pools map[string]*membership
	// unknowns indexes the report's.
	unknowns map[[2]string]int
}

// Of audits a snapshot.
func Of(s *snapshot.Snapshot, options Options) *Report {
	a := &auditor{Snapshot: *s.ByAuthority(), report: NewReport(), ignoresRuns: options.Ignore != nil, unknowns: map[[2]string]int{}}
	a.asked = selectionOf(options.Names)
	a.report.narrowed = !a.asked.isWhole()
	a.timeouts = wait.DefaultTimeouts(facts.Traits(a.Cluster))
	maps.Copy(a.timeouts, options.Timeouts)
	a.metal = wait.MetalTimeouts(options.Timeouts)
	maps.Copy(a.metal, options.MetalTimeouts)
	a.report.Time = a.Cluster.Taken
	a.report.Cluster.Platform = string(a.Cluster.Platform)
	if s.Version != nil {
		a.report.Cluster.ID = string(s.Version.Spec.ClusterID)
		a.report.Cluster.Version = s.Version.Status.Desired.Version
	}

	a.runs = a.surveyRuns(options.Ledger)
	a.judgeHosts(options.Ignore)
	for _, pool := range state.Sorted(a.Cluster.Pools) {
		a.judgePool(pool, a.pools[pool.Name])
	}
	if a.asked.isWhole() {
		a.judgeMachineSets()
		a.judgeOperators()
	}
	a.judgeGuests() // They come after the operators, whose trouble no guest explains.
	for _, kind := range s.Unread {
		if kind.Use == snapshot.Surrounds {
			a.unknown(kind.Stage, "the "+string(kind.Name)+" could not be listed")
		}
	}
	var explained []*Item
	for i := range a.report.Findings {
		explained = append(explained, &a.report.Findings[i])
	}
	for i := range a.report.InProgress {
		if item := &a.report.InProgress[i]; item.isUnderWay() {
			explained = append(explained, item)
		}
	}
	a.explain(explained)
	if a.asked.isWhole() {
		a.reportRuns()
	}
	a.report.decide()
	return a.report
}

// OfDump audits a dump.
func OfDump(d *dump.Dump, options Options) *Report {
	report := Of(d.Snapshot, options)
	report.Unreadable = append(report.Unreadable, d.Unreadable...)
	report.PassedOver = d.PassedOver
	report.Ignored = d.Ignored
	report.decide()
	return report
}

func (a *auditor) judgeHosts(ignore func(state.Host) bool) {
	hosts := slices.DeleteFunc(a.Cluster.Hosts(), isInert)
	a.report.hosts = hosts
	a.peers, a.twins = surveyPeers(&a.Snapshot, hosts), surveyTwins(hosts)
	members, backlog := a.enrol(hosts), a.backlog()
	backlogStuck := a.mark(stage.ClientCSR, backlog, 0) == Stuck
	var held []state.Host
	for i, host := range hosts {
		cells := a.timedFor(host).judgeHost(host, members[i])
		members[i].note(host, cells)
		if (ignore != nil && ignore(host)) || !a.asked.includes(host) {
			continue
		}
		if stuck := cells.first(Stuck); stuck != nil && a.runs.mayUseHost(host) {
			stuck.mark, stuck.verdict.Cause = Unjudged, a.runs.spare(stuck.verdict.Cause)
		}
		first := cmp.Or(cells.first(Stuck), cells.first(Waiting))
		// A backlog that has only just formed does not account for a host that is already past its time.
		if !backlog.Met() && first != nil && awaitsApprover(host, *first) && (first.mark == Waiting || backlogStuck) {
			first.mark, held = Unmet, append(held, host)
		}
		a.record(host, cells)
	}
	if !backlog.Met() {
		a.judgeBacklog(backlog, held)
	}
}

// timedFor returns the auditor with the timeouts that fit a host.
func (a *auditor) timedFor(host state.Host) *auditor {
	timed := *a
	timed.timeouts = a.timeouts.For(host, a.metal)
	return &timed
}

// file reports what is unmet of something other than one host.
func (a *auditor) file(item Item, inspect string) {
	switch r := a.report; a.mark(item.Stage, item.verdict, 0) {
	case Stuck:
		item.Inspect = inspect
		r.Findings = append(r.Findings, item)
	case Waiting:
		r.InProgress = append(r.InProgress, item)
	default:
		if item.verdict.Status != check.Unknown {
			item.Message = "nothing says for how long: " + item.Message
		}
		r.Unknowns = append(r.Unknowns, Unknown{Stage: item.Stage, Pool: item.Pool, Message: item.Message})
	}
}

// isInert reports whether a host is only a Machine that an installer left where nothing acts on Machines.
func isInert(host state.Host) bool {
	return host.Node == nil && host.Machine != nil && state.Phase(host.Machine) == "" && !facts.HasMachineAPI(host.Cluster.Platform)
}

// hostStages is one host's stages, in order.
type hostStages []cell

type cell struct {
	stage   stage.Stage
	mark    Mark
	verdict check.Verdict
}

func (s hostStages) first(mark Mark) *cell {
	if i := slices.IndexFunc(s, func(c cell) bool { return c.mark == mark }); i >= 0 {
		return &s[i]
	}
	return nil
}

// judgeHost marks at most one stage as stuck: the first that is past its time.
func (a *auditor) judgeHost(host state.Host, pool *membership) hostStages {
	stages, leaving := memberStages, facts.Leaving(host)
	if leaving {
		stages = leavingStages
	} else if host.Node != nil {
		stages = append(slices.Clip(stages), stage.Identity)
	}
	var cells hostStages
	// A stage's clock runs only once those before it are through, so it may use up their time too.
	var before time.Duration
	for _, s := range stages {
		judged := a.judgeStage(s, host, pool, before)
		mark, verdict := judged.mark, judged.verdict
		if s == stage.Identity && verdict.Met() {
			continue // An audit has no Node from before to compare, so it cannot say that the stage holds.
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
	a.blameTwin(cells)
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
	case verdict.Queued, verdict.Status != check.Unknown && a.installing():
		return Waiting
	case verdict.Status == check.Unknown, verdict.Since.IsZero():
		return Unjudged
	case a.Cluster.Age(verdict.Since) > a.timeouts.Allowance(s, verdict)+extra:
		return Stuck
	}
	return Waiting
}

func (a *auditor) record(host state.Host, cells hostStages) {
	r := a.report
	if host.Node != nil {
		r.Nodes++
	}
	row := Row{Name: host.Name, Machine: host.MachineName, Stages: make(map[stage.Stage]Mark, len(cells))}
	for _, c := range cells {
		row.Stages[c.stage] = c.mark
		if c.mark == Unjudged {
			a.doubt(c.stage, host, c.verdict.Cause)
		}
	}
	r.Hosts = append(r.Hosts, row)
	if stuck := cells.first(Stuck); stuck != nil {
		finding := newItem(stuck.stage, host, stuck.verdict)
		finding.Inspect = inspect(stuck.stage, host)
		r.Findings = append(r.Findings, finding)
	} else if waiting := cells.first(Waiting); waiting != nil {
		item := newItem(waiting.stage, host, waiting.verdict)
		item.Inspect = inspect(waiting.stage, host)
		r.InProgress = append(r.InProgress, item)
	}
}

// inspect points at the Node where it is the Node alone that is being deleted.
func inspect(s stage.Stage, host state.Host) string {
	if s == stage.Removed && (host.Machine == nil || host.Machine.DeletionTimestamp == nil) {
		host.MachineName = ""
	}
	if machine := host.Machine; host.MachineName != "" && machine != nil && isClusterAPI(machine) {
		return "oc -n " + text.ShellWord(machine.Namespace) + " describe machines.cluster.x-k8s.io " + text.ShellWord(machine.Name)
	}
	return check.DefinitionOf(s).Command(host)
}

// unknown returns the one entry that all hosts share which could not be judged for the same reason.
func (a *auditor) unknown(s stage.Stage, why string) *Unknown {
	key := [2]string{string(s), why}
	if _, ok := a.unknowns[key]; !ok {
		a.unknowns[key] = len(a.report.Unknowns)
		a.report.Unknowns = append(a.report.Unknowns, Unknown{Stage: s, Message: why})
	}
	return &a.report.Unknowns[a.unknowns[key]]
}

// doubt says that something could not be judged of a host.
func (a *auditor) doubt(s stage.Stage, host state.Host, why string) {
	if a.asked.includes(host) {
		unknown := a.unknown(s, why)
		unknown.Nodes = append(unknown.Nodes, host.Name)
	}
}

func newItem(s stage.Stage, host state.Host, verdict check.Verdict) Item {
	item := Item{Machine: host.MachineName, Message: message(verdict.Cause, verdict.Details), verdict: verdict}
	item.Symptom = diagnose.Symptom{
		Stage:   s,
		Node:    host.Name,
		Code:    verdict.Code,
		Cause:   verdict.Cause,
		Details: verdict.Details,
		Host:    host,
	}
	if verdict.Status != check.Terminal { // A Machine does not say when it failed.
		item.Since = verdict.Since.UTC()
	}
	return item
}
