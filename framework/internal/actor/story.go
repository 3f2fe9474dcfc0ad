package actor

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/state"
)

// story looks around one change in the journal.
type story struct {
	cluster *state.Cluster
	journal *tracked.Journal
	change  *tracked.Entry
}

// rule returns nil if it does not explain the change.
type rule func() *Attribution

func firstOf(rules ...rule) *Attribution {
	for _, explain := range rules {
		if answer := explain(); answer != nil {
			return answer
		}
	}
	return nil
}

// all returns the journal's entries that match, the oldest first.
func (s story) all(matches func(*tracked.Entry) bool) (entries []*tracked.Entry) {
	for i := range s.journal.Entries {
		if entry := &s.journal.Entries[i]; matches(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// earlier returns the host's entries of some kinds from before the change.
func (s story) earlier(kinds ...tracked.What) []*tracked.Entry {
	return s.all(func(e *tracked.Entry) bool {
		return e.Seq < s.change.Seq && e.SameHost(s.change) && slices.Contains(kinds, e.What)
	})
}

// later returns those from after the change.
func (s story) later(kinds ...tracked.What) []*tracked.Entry {
	return s.all(func(e *tracked.Entry) bool {
		return e.Seq > s.change.Seq && e.SameHost(s.change) && slices.Contains(kinds, e.What)
	})
}

func last(entries []*tracked.Entry) *tracked.Entry {
	if len(entries) == 0 {
		return nil
	}
	return entries[len(entries)-1]
}

// mayPrecede reports whether an entry about another kind of object can have come before the change.
func (s story) mayPrecede(entry *tracked.Entry) bool {
	return entry.Seq < s.change.Seq || entry.At.Sub(s.change.At) <= Lag
}

func (s story) taintEntry(key string) *tracked.Entry {
	return last(slices.DeleteFunc(s.earlier(tracked.Taint), func(e *tracked.Entry) bool { return e.Value != key || e.UID != s.change.UID }))
}

// partOf gives the change the attribution of an entry that set it off. The course is that entry's own, if it has one.
func (s story) partOf(course Course, cause *tracked.Entry) *Attribution {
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
	deleted := private.Of(s.cluster).DeletedNodes
	if i := slices.IndexFunc(deleted, func(node *corev1.Node) bool { return node.UID == s.change.UID }); i >= 0 {
		return deleted[i], true
	}
	return nil, true
}

// stillDown reports whether the lapse is the host's latest, and its Node has not been Ready since.
func (s story) stillDown() bool {
	node, _ := s.node()
	return node != nil && !state.IsReady(node) && len(s.later(tracked.Lapse)) == 0
}

// owner is who made the host: a run, or else somebody.
func (s story) owner() Actor {
	if s.change.Mark != "" {
		return Suite
	}
	return Person
}

// EndsInReboot returns the reboot that a lapse has turned out to be the beginning of.
func EndsInReboot(c *state.Cluster, lapse tracked.Entry) (reboot tracked.Entry, does bool) {
	s := story{cluster: c, journal: &private.Of(c).Journal, change: &lapse}
	next := s.later(tracked.Lapse, tracked.Reboot)
	if lapse.What != tracked.Lapse || len(next) == 0 || next[0].What != tracked.Reboot || !next[0].Down {
		return tracked.Entry{}, false
	}
	return *next[0], true
}
