package actor

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// story is one change, with the journal and the cluster in which the rules look for its cause.
type story struct {
	cluster *state.Cluster
	journal *journal.Journal
	change  *journal.Entry
}

// rule is one possible explanation of a change. It returns nil if it does not apply.
type rule func() *Attribution

func firstOf(rules ...rule) *Attribution {
	for _, explain := range rules {
		if answer := explain(); answer != nil {
			return answer
		}
	}
	return nil
}

// has reports whether one of the journal's entries matches.
func (s story) has(matches func(*journal.Entry) bool) bool { return len(s.all(matches)) > 0 }

// all returns the journal's entries that match, the oldest first.
func (s story) all(matches func(*journal.Entry) bool) (entries []*journal.Entry) {
	for i := range s.journal.Entries {
		if entry := &s.journal.Entries[i]; matches(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// earlier returns the host's entries of some kinds from before the change.
func (s story) earlier(kinds ...journal.What) []*journal.Entry {
	return s.all(func(e *journal.Entry) bool {
		return e.Seq < s.change.Seq && e.SameHost(s.change) && slices.Contains(kinds, e.What)
	})
}

// later returns those from after the change.
func (s story) later(kinds ...journal.What) []*journal.Entry {
	return s.all(func(e *journal.Entry) bool {
		return e.Seq > s.change.Seq && e.SameHost(s.change) && slices.Contains(kinds, e.What)
	})
}

func last(entries []*journal.Entry) *journal.Entry {
	if len(entries) == 0 {
		return nil
	}
	return entries[len(entries)-1]
}

// mayPrecede reports whether an entry about another kind of object can have come before the change.
func (s story) mayPrecede(entry *journal.Entry) bool {
	return entry.Seq < s.change.Seq || entry.At.Sub(s.change.At) <= Lag
}

func (s story) taintEntry(key string) *journal.Entry {
	return last(slices.DeleteFunc(s.earlier(journal.Taint), func(e *journal.Entry) bool { return e.Value != key || e.UID != s.change.UID }))
}

// partOf gives the change the attribution of an entry that set it off. The course is that entry's own, if it has one.
func (s story) partOf(course Course, cause *journal.Entry) *Attribution {
	answer := Of(s.cluster, *cause)
	if answer.Course == ByItself {
		answer.Course = course
	}
	answer.Provisional = false
	return &answer
}

// node returns the change's Node as it is or last was, whatever has taken its name. It is nil once that is forgotten.
func (s story) node() (_ *corev1.Node, gone bool) {
	if node := s.cluster.Nodes[s.change.Node]; node != nil && node.UID == s.change.UID {
		return node, false
	}
	deleted := s.cluster.DeletedNodes
	if i := slices.IndexFunc(deleted, func(node *corev1.Node) bool { return node.UID == s.change.UID }); i >= 0 {
		return deleted[i], true
	}
	return nil, true
}

// stillDown reports whether the lapse is the host's latest, and its Node has not been Ready since.
func (s story) stillDown() bool {
	node, _ := s.node()
	return node != nil && !state.IsReady(node) && len(s.later(journal.Lapse)) == 0
}

// owner returns who made the host: the suite if the host has a run's mark, and otherwise a person.
func (s story) owner() Actor {
	if s.change.Mark != "" {
		return Suite
	}
	return Person
}

// EndsInReboot returns the reboot that a lapse has turned out to be the beginning of.
func EndsInReboot(c *state.Cluster, lapse journal.Entry) (reboot journal.Entry, does bool) {
	s := story{cluster: c, journal: &c.Journal, change: &lapse}
	next := s.later(journal.Lapse, journal.Reboot)
	if lapse.What != journal.Lapse || len(next) == 0 || next[0].What != journal.Reboot || !next[0].Down {
		return journal.Entry{}, false
	}
	return *next[0], true
}
