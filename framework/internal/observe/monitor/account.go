package monitor

import (
	"fmt"
	"slices"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// account is how far the watch has judged the journal. Every change in the journal is attributed to somebody else, or is a finding.
type account struct {
	// read is the last entry that has been taken from the journal, and pending holds the changes that await their verdict.
	read    int
	pending []journal.Entry
	// overtaken holds the episodes that each pending deletion has cut short, by its Seq.
	overtaken map[int][]overtaken
}

// ruling is what a watch makes of one change.
type ruling int

const (
	// aFinding is the ruling on whatever no row of the table excuses.
	aFinding ruling = iota
	untestable
	unchecked
	shown
)

// excuses is the table of what a watch excuses. The first row that fits decides, and a row without courses fits any course.
var excuses = []struct {
	actors  []actor.Actor
	courses []actor.Course
	ruling  ruling
}{
	{actors: []actor.Actor{actor.Suite, actor.Person, actor.Autoscaler, actor.SpotMarket, actor.Remediation}, ruling: shown},
	{actors: []actor.Actor{actor.Unknown}, courses: []actor.Course{actor.Earlier, actor.Surplus}, ruling: shown},
	// An upgrade restarts the API on purpose.
	{actors: []actor.Actor{actor.Unknown}, courses: []actor.Course{actor.Outage}, ruling: unchecked},
	{actors: []actor.Actor{actor.Unknown}, ruling: untestable},
}

func rulingOn(by actor.Attribution) ruling {
	for _, row := range excuses {
		if slices.Contains(row.actors, by.Actor) && (len(row.courses) == 0 || slices.Contains(row.courses, by.Course)) {
			return row.ruling
		}
	}
	return aFinding
}

// breaches says how each kind of change is reported. Its stage is [journal.What.Stage].
var breaches = map[journal.What]struct {
	test test
	// code follows "node-" or "pool-", and did follows "a node" or a name.
	code, did string
}{
	journal.NodeDeletion:    {notRemoved, "deleted", "lost its Node"},
	journal.MachineDeletion: {notRemoved, "machine-deleted", "lost its Machine"},
	journal.Reboot:          {notRebooted, "rebooted", "rebooted"},
	journal.Lapse:           {staysReady, "went-unready", "stopped being Ready"},
	journal.NewConfig:       {keepsConfig, "given-config", "was given another config"},
	journal.Degraded:        {keepsConfig, "became-degraded", "became Degraded"},
	journal.Cordon:          {staysSchedulable, "was-cordoned", "was cordoned"},
	journal.Drain:           {staysSchedulable, "was-drained", "was drained"},
	journal.Taint:           {staysSchedulable, "was-tainted", "was tainted"},
	journal.Render:          {keepsConfig, "given-config", "was given another config"},
	journal.Pause:           {keepsConfig, "was-paused", "was paused"},
}

// judgeAccount rules on each change whose evidence has had time to arrive, and at the end on all the rest.
func (m *Monitor) judgeAccount(atEnd bool) {
	for _, entry := range m.cluster.Journal.After(m.read) {
		if entry.IsChange() {
			m.pending = append(m.pending, entry)
		}
	}
	m.read = m.cluster.Journal.Last
	m.pending = slices.DeleteFunc(m.pending, func(change journal.Entry) bool {
		age := m.now.Sub(facts.Latest(change.At, m.lastUnseen().To))
		if age < actor.Lag && !atEnd {
			return false
		}
		by := actor.Of(m.cluster, change)
		overdue := age >= m.Timeouts[change.What.Stage()]
		switch {
		case overdue:
		case by.Provisional && atEnd:
			m.leaveUnchecked(breaches[change.What].test, change.What.Stage(), whoMade(change), "the watch ended first")
			return true
		case by.Provisional, !atEnd && rulingOn(by) == aFinding && m.mayEndInReboot(change):
			return false
		}
		m.rule(change, by)
		m.judgeOvertaken(change, by)
		return true
	})
}

// mayEndInReboot reports whether a lapse is still going on.
func (m *Monitor) mayEndInReboot(change journal.Entry) bool {
	node := m.cluster.Nodes[change.Node]
	return change.What == journal.Lapse && node != nil && node.UID == change.UID && !state.IsReady(node)
}

func whoMade(change journal.Entry) string {
	return fmt.Sprintf("why %s %s", change.Subject(), breaches[change.What].did)
}

func (m *Monitor) rule(change journal.Entry, by actor.Attribution) {
	breach, r := breaches[change.What], rulingOn(by)
	inRollout := by.Course == actor.Update || by.Course == actor.Upgrade
	if change.What == journal.Reboot && inRollout {
		m.judged(rebootsOnce)
	}
	if r == untestable && m.WithoutAuthors {
		r = unchecked
	}
	reboot, endsInReboot := actor.EndsInReboot(m.cluster, change)
	switch {
	case by.Root != change.Seq:
		// Only the change that began a course, such as an update, is reported.
	case endsInReboot && actor.Of(m.cluster, reboot).Actor == by.Actor:
	case r == shown && (!inRollout || change.What == journal.Render):
		m.observe(breach.test, "%s %s, which is no finding as %s", change.Subject(), breach.did, by.Evidence)
	case r == unchecked:
		m.leaveUnchecked(breach.test, change.What.Stage(), whoMade(change), by.Evidence)
	case r == untestable:
		kind := kindOf(change)
		fault := check.NewFault(kind+"-"+breach.code+"-unexplained", "a "+kind+" "+breach.did+", and nothing says by whose doing")
		m.cannotTell(breach.test, fault, change.Subject()+": "+by.Evidence)
	case r == aFinding && change.What == journal.Reboot && inRollout:
		v := check.NewFault("extra-reboot", "a node rebooted more often than its update needed").
			Unmet(check.Terminal, change.Detail, by.Evidence)
		m.find(rebootsOnce, change.What.Stage(), m.cluster.Find(state.OfChange(change)), v)
	case r == aFinding:
		kind := kindOf(change)
		fault := check.NewFault(kind+"-"+breach.code+"-unasked", "a "+kind+" "+breach.did+", and nothing had asked for that")
		v := fault.Unmet(check.Terminal, change.Detail, by.Evidence)
		m.find(breach.test, change.What.Stage(), m.cluster.Find(state.OfChange(change)), v)
	}
}

func kindOf(change journal.Entry) string {
	if change.IsAboutPool() {
		return "pool"
	}
	return "node"
}

// askedBy says why a node may go down now and need not come back, or returns "". An update is no such reason.
func (m *Monitor) askedBy(host state.Host) string {
	lapse := store.About(journal.Lapse, host)
	for _, entry := range m.cluster.Journal.After(m.applied) {
		if entry.What == journal.Lapse || entry.What == journal.Reboot {
			lapse = entry // It also knows of a cordon that the same event has lifted.
		}
	}
	by := actor.Of(m.cluster, lapse)
	inUpdateOrJoin := by.Course == actor.Update || by.Course == actor.Upgrade || by.Course == actor.Join
	if by.Actor == actor.Product || by.Actor == actor.Unknown || inUpdateOrJoin {
		return ""
	}
	return by.Evidence
}
