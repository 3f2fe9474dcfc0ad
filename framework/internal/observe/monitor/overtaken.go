package monitor

import (
	"cmp"
	"fmt"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// overtaken is a host that was deleted before it had joined or come back. Who deleted it decides what that means.
type overtaken struct {
	*episode
	// test is the one that a failure goes to, and last is the host as it was when it was deleted.
	test test
	last state.Host
}

// overtake sets an unfinished episode aside until the deletion in the latest event has been attributed.
func (m *Monitor) overtake(e *episode, blamed test) {
	if e.stuck || e.excuse != "" || e.holds() {
		return
	}
	for _, entry := range m.cluster.Journal.After(m.applied) {
		if entry.What == journal.NodeDeletion || entry.What == journal.MachineDeletion {
			last := m.cluster.Find(e.target)
			last.Name = e.host
			m.overtaken[entry.Seq] = append(m.overtaken[entry.Seq], overtaken{e, blamed, last})
		}
	}
}

// judgeOvertaken judges the episodes that a deletion cut short. A failed join or update is a finding even if a health check
// has replaced the host since: a cluster that heals itself has had the fault all the same.
func (m *Monitor) judgeOvertaken(deletion journal.Entry, by actor.Attribution) {
	for _, each := range m.overtaken[deletion.Seq] {
		held := each.held()
		// An autoscaler removes a Machine without a Node only once it has given up waiting for one.
		cleared := by.Actor == actor.Remediation || by.Actor == actor.Product || (by.Actor == actor.Autoscaler && deletion.UID == "")
		switch {
		case by.Actor == actor.SpotMarket:
		case cleared && !held.Verdict.Inconclusive:
			fault := cmp.Or(check.NewFault(held.Verdict.Code, held.Verdict.Cause), check.NotReady)
			removed := fmt.Sprintf("it %s before %s had ended: %s", breaches[deletion.What].did, each.what, by.Evidence)
			m.find(each.test, held.Stage, each.last, fault.Unmet(check.Terminal, append([]string{removed}, held.Verdict.Details...)...))
		default:
			claim := fmt.Sprintf("how %s of %s would end", each.what, each.host)
			m.leaveUnchecked(each.test, held.Stage, claim, "it "+breaches[deletion.What].did+" first")
		}
	}
	delete(m.overtaken, deletion.Seq)
}
