package cleanup

import (
	"fmt"
	"slices"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/session"
)

// partition sets the entries with those IDs apart.
func partition(entries []ledger.Entry, forget []int) (kept, forgotten []ledger.Entry, err error) {
	for _, id := range forget {
		if !slices.ContainsFunc(entries, func(entry ledger.Entry) bool { return entry.ID == id }) {
			return nil, nil, fmt.Errorf("--forget: the ledger has no entry %d; %w", id, errNoSuchEntry)
		}
	}
	for _, entry := range entries {
		if slices.Contains(forget, entry.ID) {
			forgotten = append(forgotten, entry)
		} else {
			kept = append(kept, entry)
		}
	}
	return kept, forgotten, nil
}

// onlyInCopy returns what the cluster's ledger has lost. The copy may simply be stale, so it is
// trusted only for what carries a mark: restoring a node from it could undo someone's later work.
// The entries have the IDs that they will get on being recorded again.
func onlyInCopy(saved ledger.Document, open []ledger.Entry) (lost []ledger.Entry) {
	var lastID int
	for _, entry := range open {
		lastID = max(lastID, entry.ID)
	}
	for _, entry := range saved.Entries {
		isOpen := slices.ContainsFunc(open, func(other ledger.Entry) bool {
			return other.Run == entry.Run && other.String() == entry.String()
		})
		if entry.Marked() && !isOpen {
			entry.ID = lastID + len(lost) + 1
			lost = append(lost, entry)
		}
	}
	return lost
}

// numbered describes entries with the IDs that --forget takes.
func numbered(entries []ledger.Entry) (lines []string) {
	for _, entry := range entries {
		lines = append(lines, fmt.Sprintf("%s (ID %d)", entry, entry.ID))
	}
	return lines
}

func printEntries(s *session.Session, verb string, entries []ledger.Entry) {
	for _, line := range numbered(entries) {
		s.Printer.Line(console.Plain, "%s: %s", verb, line)
	}
}

func printPlanned(s *session.Session, entries, forgotten []ledger.Entry) {
	printEntries(s, "would forget", forgotten)
	entries = slices.DeleteFunc(change.UndoOrder(entries), func(entry ledger.Entry) bool { return entry.Act != nil })
	if len(entries) == 0 {
		s.Printer.Line(console.Good, "nothing to clean up")
	}
	printEntries(s, "would undo", entries)
}
