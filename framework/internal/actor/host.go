package actor

import (
	"time"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// unwritten is for the changes that leave no author in the API: a reboot, a lapse, a Degraded daemon and the deletion of a Node.
func (s story) unwritten() *Attribution {
	return firstOf(
		s.step, s.interruption, s.removal, s.anotherRun, s.remediation, s.maintenance,
		s.update, s.spotLoss, s.sameSpell, s.outage, s.unasked)
}

// actsWithin is how long a host may take to begin a kubelet restart that a step has asked for.
const actsWithin = 20 * time.Second

// step finds a step of this run that asked for the change. A step covers one reboot, and lasts until the host has run a pod again.
// A step that asks for a Machine's deletion lasts for as long as the scenario has the host.
func (s story) step() *Attribution {
	entries := s.earlier(journal.Ask, journal.Proof, journal.Reboot, journal.Handover)
	for i, ask := range entries {
		if ask.AsksFor(s.change.What) && s.stillAsks(ask, entries[i+1:]) {
			return &Attribution{Actor: Suite, Evidence: ask.Detail, Root: ask.Seq}
		}
	}
	return nil
}

// stillAsks reports whether an ask still covers the change, given the host's entries since the ask.
func (s story) stillAsks(ask *journal.Entry, since []*journal.Entry) bool {
	// While a reboot is still due, a pod that starts does not show that the step is over.
	rebootDue := ask.Purpose == journal.Reboot
	for _, entry := range since {
		switch {
		case entry.What == journal.Handover, entry.What == journal.Reboot && s.change.What == journal.Reboot:
			return false
		case s.change.What == journal.MachineDeletion:
		case entry.What == journal.Reboot:
			rebootDue = false
		case entry.What == journal.Proof && !rebootDue:
			// A kubelet that is about to restart may also start one more pod first.
			return ask.Purpose == journal.Lapse && s.change.What == journal.Lapse && s.change.At.Sub(ask.At) < actsWithin
		}
	}
	return true
}

// interruption finds a restart by --interrupt that was under way. A reset covers one reboot.
func (s story) interruption() *Attribution {
	var open *journal.Entry
	for _, entry := range s.earlier(journal.Interruption, journal.InterruptionEnd, journal.Reboot) {
		switch {
		case entry.What == journal.Reboot && s.change.What == journal.Reboot:
			open = nil
		case entry.What == journal.Interruption && entry.AsksFor(s.change.What):
			open = entry
		// The program is known to be back through the watch of a pod, which may be ahead of the Nodes'.
		case entry.What == journal.InterruptionEnd && open != nil && entry.Purpose == open.Purpose && s.change.At.Sub(entry.At) > Lag:
			open = nil
		}
	}
	if open == nil {
		return nil
	}
	return &Attribution{Actor: Suite, Evidence: open.Detail, Root: open.Seq}
}

// anotherRun finds a host that another run of nodelife has made or borrowed. That run judges the host itself.
func (s story) anotherRun() *Attribution {
	made := s.change.Mark != "" && s.change.Mark != s.journal.Run
	borrowed := s.journal.Run == "" && state.Writer(s.change.CordonedBy) == state.Suite
	if !made && !borrowed {
		return nil
	}
	return s.own(Suite, ByItself, "it belongs to a run of nodelife")
}

func (s story) remediation() *Attribution {
	if s.change.Remediating {
		return s.own(Remediation, Maintenance, "it is being remediated")
	}
	for _, key := range s.change.Taints {
		if isRemediationTaint(key) && !s.productAdded(key) {
			return s.own(Remediation, Maintenance, "it is being remediated")
		}
	}
	return nil
}

func (s story) maintenance() *Attribution {
	if OfWriter(state.Writer(s.change.CordonedBy)) != Person {
		return nil
	}
	return s.own(Person, Maintenance, "it was cordoned with %s", s.change.CordonedBy)
}

// sameSpell attributes the reboot or deletion of a NotReady node to whoever made it NotReady.
// For example, an administrator may uncordon a node before it is back from maintenance.
func (s story) sameSpell() *Attribution {
	began := last(s.earlier(journal.Lapse, journal.Reboot))
	ends := s.change.What == journal.Reboot || s.change.What == journal.NodeDeletion
	if !ends || !s.change.Down || began == nil || began.What != journal.Lapse {
		return nil
	}
	if answer := s.partOf(ByItself, began); answer.Course == Maintenance || answer.Course == Earlier {
		return answer
	}
	return nil
}

// outage finds a change that a loss of the API may have caused, or hidden the cause of.
func (s story) outage() *Attribution {
	node, gone := s.node()
	lasts := s.change.What == journal.Lapse && s.stillDown()
	if s.change.What == journal.Degraded && node != nil {
		lasts = facts.IsFailing(node)
	}
	switch {
	case s.change.NearOutage && lasts:
		// The answer is provisional: if the outage was the only cause, the node will recover.
		answer := s.own(Product, ByItself, "it has not recovered since an outage of the API")
		answer.Provisional = !gone
		return answer
	case s.change.NearOutage:
		return s.own(Unknown, Outage, "it may have lost touch with the API in an outage")
	case s.change.Unseen:
		return s.own(Unknown, ByItself, "it happened while the API was out of sight")
	}
	return nil
}

func (s story) unasked() *Attribution {
	if s.change.What == journal.NodeDeletion && !s.change.Down {
		return s.own(Unknown, ByItself, "%s was deleted while it was Ready, and a deletion has no author in the API", s.change.Node)
	}
	answer := s.own(Product, ByItself, "nothing had asked for that")
	// A spot instance stops some time before anything in the cluster says that it was taken away.
	answer.Provisional = s.change.Spot && s.change.What == journal.Lapse && s.stillDown()
	return answer
}
